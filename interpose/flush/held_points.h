/* The moments at which held chunks are stored. A failure goes into the call, and is printed. */
#ifndef INTERPOSE_FLUSH_HELD_POINTS_H
#define INTERPOSE_FLUSH_HELD_POINTS_H

#include "interpose/registry/open_datasets.h"

/* False if the library holds nothing, or if the call is HDF5's own in the course of our work. Quick. */
static inline bool held_points_concern(const struct library *library)
{
    return library->hold.dataset_count > 0 && call_concerns_us(library);
}

/* Within a call. */
bool held_points_store_dataset(struct call *call, const struct open_dataset *handle);

enum held_scope {
    HELD_IN_DATASET,   /* if the identifier is that of a dataset */
    HELD_IN_FILE,      /* and in those that are mounted with it */
    HELD_FULL_IN_FILE, /* which HDF5 alone would not have kept */
    HELD_ANYWHERE,
};

/* Within a call. */
bool held_points_store(struct call *call, hid_t id, enum held_scope scope);

/*
 * Outside a call, before one that needs the chunks in the file. Even if this fails the call may be made, and
 * call_result() then gives the failure.
 */
void held_points_before(struct call *call, const struct library *library, const char *function, hid_t id,
                        enum held_scope scope);

/* The same for a dataset, before a call that is not made if this gives -1. */
herr_t held_points_require(const struct library *library, const char *function, hid_t id);

/*
 * Within a call, before HDF5 reads or writes a dataset that is not routed. A virtual one may lead to
 * any other.
 */
bool held_points_before_bypass(struct call *call, hid_t id);

/* False if that is known to be needless. Quick, and calls no HDF5. */
bool held_points_may_be_bypassed(const struct library *library, hid_t id);

/* Within a call, before `id` loses its last reference. What cannot be stored by then is lost. */
void held_points_before_release(struct call *call, hid_t id);

/* Before HDF5 shuts down: stores all, and ends our part in its serial files. False if chunks are lost. */
bool held_points_shut_down(struct library *library);

/* The same for each library that MPI_Finalize() may shut down. */
void held_points_before_finalize(void);

/* After a file has opened: arranges for the same at exit, ahead of HDF5's own handler, and for fork(). */
void held_points_watch(struct library *library);

#endif
