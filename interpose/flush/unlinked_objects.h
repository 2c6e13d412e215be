/*
 * Journals know a dataset by its address, and HDF5 frees that address when an object without links is closed,
 * at which we cannot commit. So such objects hold a link count of ours until a commit finds them closed.
 * Every function here changes metadata, and so is collective.
 */
#ifndef INTERPOSE_FLUSH_UNLINKED_OBJECTS_H
#define INTERPOSE_FLUSH_UNLINKED_OBJECTS_H

#include "interpose/registry/call.h"

/* Pins each open dataset and group that has no link. */
void pins_hold_unlinked(struct call *call, struct open_file *file, hid_t location);

/* Pins a dataset or group that was just created without a name. */
void pins_hold(struct call *call, struct open_file *file, hid_t object);

/* After the program has given the object a link of its own. */
void pins_release(struct open_file *file, hid_t object);

/* When no writes are pending. Lets HDF5 free the objects that every rank has closed. */
void pins_release_closed(struct call *call, struct open_file *file, hid_t location);

void pins_release_all(struct open_file *file, hid_t location);

#endif
