/*
 * Parallel HDF5 before 1.10.9 allocates and fills every chunk when a dataset is created or grows. With
 * unfiltered edge chunks it fills them all with the same bytes and size, which leaves garbage in some and
 * overruns others. So such a dataset is made to allocate its chunks as they are written, as in later
 * versions.
 */
#ifndef INTERPOSE_POLICY_INCREMENTAL_H
#define INTERPOSE_POLICY_INCREMENTAL_H

#include "interpose/registry/open_files.h"

/* Local. Whether a dataset with this creation list is of that kind. */
bool incremental_is_needed(hid_t creation_list);

/* Collective. Calls `create` with an amended copy of the list, and gives the new dataset or a negative value.
 */
hid_t incremental_create(struct open_file *file, hid_t creation_list,
                         hid_t (*create)(const void *context, hid_t list), const void *context);

#endif
