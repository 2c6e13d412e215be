/* The ways to open a dataset. Some give a handle that has no name, for which HDF5 would search the file. */
#ifndef DIFFERENTIAL_OPENING_H
#define DIFFERENTIAL_OPENING_H

#include "dice.h"

enum opening { BY_NAME, AS_OBJECT, BY_ADDRESS, BY_REFERENCE, BY_NEWER_REFERENCE, OPENINGS };

enum opening opening_draw(struct dice *dice);

/* HDF5 reads metadata collectively in H5Lget_info and in making a reference, whatever the file's settings. */
static inline bool opening_is_collective(enum opening opening)
{
    return opening != BY_NAME && opening != AS_OBJECT;
}

/* Every way looks up the name, so that they all leave the same metadata in the cache. */
hid_t opening_open(enum opening opening, hid_t file, const char *name);

#endif
