/*
 * Journals know a dataset by its address, and HDF5 frees that address when an object without links is closed,
 * at which we cannot commit. So such objects hold a link count of ours until a commit finds them closed.
 * Every function here changes metadata, and so is collective.
 */
#ifndef INTERPOSE_FLUSH_UNLINKED_OBJECTS_H
#define INTERPOSE_FLUSH_UNLINKED_OBJECTS_H

#include "interpose/registry/call.h"

/* The datasets and groups that any rank has open, by rising address, with an identifier of ours for each. */
struct open_objects {
    uint64_t *addresses;
    hid_t *ids;
    size_t count;
};

/*
 * HDF5 frees an object with its last link on a rank that has closed it, and later on one that has not. So
 * this opens on every rank what is open on any. If it succeeds, unlinked_objects_after_deletion() must
 * follow.
 */
bool unlinked_objects_before_deletion(struct call *call, struct open_file *file, hid_t location,
                                      struct open_objects *open);

/* Keeps those of `open` that have no link now, and closes them all. */
void unlinked_objects_after_deletion(struct call *call, struct open_file *file, struct open_objects *open);

/* Keeps a dataset or group that was just created without a name. */
void unlinked_objects_keep(struct call *call, struct open_file *file, hid_t object);

/* After the program has given the object a link of its own. */
void unlinked_objects_release(struct open_file *file, hid_t object);

/* When no writes are pending. Lets HDF5 free the objects that every rank has closed. */
void unlinked_objects_release_closed(struct call *call, struct open_file *file, hid_t location);

void unlinked_objects_release_all(struct open_file *file, hid_t location);

#endif
