/* The one place where pending writes are put in the file. A failure goes into the call, and is printed. */
#ifndef INTERPOSE_FLUSH_SETTLE_H
#define INTERPOSE_FLUSH_SETTLE_H

#include "aggregation/deferred/deferred.h"
#include "interpose/registry/call.h"

enum settle_scope {
    /* One rank may come alone. The call then fails if anything is pending, and names the cure. */
    SETTLE_DATASET,
    SETTLE_FILE,

    /* Collective. */
    SETTLE_TOGETHER,
    SETTLE_FOR_FLUSH,
    SETTLE_FOR_CLOSE, /* the file takes no more deferred writes */
};

/*
 * `location` is any identifier in the file, which may be NULL. Journals are committed. Before a serial file's
 * flush, HDF5 is made to flush one dataset at a time, so that we know whose chunks it filters.
 */
bool settle(struct call *call, struct open_file *file, hid_t location, enum settle_scope scope);

/* Before `id` loses its last reference: the last commit, if that will close a file. Only then collective. */
void settle_if_file_closes(struct call *call, hid_t id);

/*
 * Collective, in a file that defers, after a change that later writes depend on, since recovery has to find
 * their dataset as they did. If it fails, so will the next commit.
 */
void settle_checkpoint(struct open_file *file, hid_t location);

extern const struct commit_listener settle_listener;

#endif
