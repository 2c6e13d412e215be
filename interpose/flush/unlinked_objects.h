/*
 * Journals know a dataset by its address, and HDF5 frees that address when an object without links is closed,
 * at which we cannot commit. So such objects hold a link count of ours until a commit finds them closed.
 * Every function here changes metadata, and so is collective.
 */
#ifndef INTERPOSE_FLUSH_UNLINKED_OBJECTS_H
#define INTERPOSE_FLUSH_UNLINKED_OBJECTS_H

#include "interpose/registry/call.h"

/* Keeps each open dataset and group that has no link. */
void unlinked_objects_keep_all(struct call *call, struct open_file *file, hid_t location);

/* Keeps a dataset or group that was just created without a name. */
void unlinked_objects_keep(struct call *call, struct open_file *file, hid_t object);

/* After the program has given the object a link of its own. */
void unlinked_objects_release(struct open_file *file, hid_t object);

/* When no writes are pending. Lets HDF5 free the objects that every rank has closed. */
void unlinked_objects_release_closed(struct call *call, struct open_file *file, hid_t location);

void unlinked_objects_release_all(struct open_file *file, hid_t location);

#endif
