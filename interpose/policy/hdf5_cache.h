/*
 * HDF5's chunk cache of a dataset in a serial file. If it cannot hold a row of chunks, a program that goes
 * through the dataset in order has each chunk filtered over and over. So we ask for one that can.
 */
#ifndef INTERPOSE_POLICY_HDF5_CACHE_H
#define INTERPOSE_POLICY_HDF5_CACHE_H

#include "interpose/registry/call.h"

struct larger_cache {
    hid_t access_list; /* for the caller to close; negative if the program's cache stays */
    uint64_t bytes;    /* beyond the program's */
};

/* False if the filter may change values. A cached chunk has not been through it, and would read as exact. */
bool hdf5_cache_is_lossless(int filter);

/* `location` is in the file, and `access_list` is the program's. The grid needs only its shapes and element
 * size. */
struct larger_cache hdf5_cache_plan(const struct open_file *file, hid_t location, const struct grid *grid,
                                    hid_t access_list);

/* The dataset has been opened with that list. */
void hdf5_cache_note(struct open_dataset *open, const struct larger_cache *cache);

/*
 * H5Ocopy overruns its buffer on cached chunks unless the last filter is gzip, and misplaces them under some
 * indexes. So this empties the caches that hold, or filter, what they would not without us. `name` is NULL if
 * any dataset may be copied. If the call has failed after this, the copy must not be made.
 */
void hdf5_cache_empty_before_copy(struct call *call, hid_t location, const char *name);

#endif
