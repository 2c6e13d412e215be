/* The moments at which deferred writes are committed. A failure goes into the call, and is printed. */
#ifndef INTERPOSE_FLUSH_FLUSH_POINTS_H
#define INTERPOSE_FLUSH_FLUSH_POINTS_H

#include "aggregation/deferred/deferred.h"
#include "interpose/registry/call.h"

extern const struct commit_listener flush_points_listener;

/* Collective. `location` is any identifier in the file. Does nothing if the file takes no deferred writes. */
bool flush_points_commit(struct call *call, struct open_file *file, hid_t location);

/* The same, in a call that is going to flush the file. */
void flush_points_before_flush(struct call *call, struct open_file *file, hid_t location);

/*
 * Collective, in a file that has a journal, before a call that every rank has to make. True if any rank has
 * the `wish` to commit; otherwise it commits if the journals are long.
 */
bool flush_points_gather(struct open_file *file, hid_t location, bool wish);

/*
 * Collective, after a call that later writes depend on, since recovery has to find their dataset as they did.
 * If it fails, so will the next commit.
 */
void flush_points_checkpoint(struct open_file *file, hid_t location);

/* For a call that may be local, and that needs the dataset at `address`, or with 0 every one, committed. */
bool flush_points_require(struct call *call, struct open_file *file, hid_t location, uint64_t address,
                          const char *label);

/* Collective. The commit after which the file takes no more deferred writes. */
void flush_points_commit_last(struct call *call, struct open_file *file, hid_t location);

/* Before `id` loses its last reference: the last commit, if that will close a file. Only then collective. */
void flush_points_before_release(struct call *call, hid_t id);

/* False if releasing `id` surely closes no file that has a journal. Quick, and raises no HDF5 error. */
bool flush_points_may_be_due(hid_t id);

#endif
