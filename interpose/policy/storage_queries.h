/*
 * The calls that tell how much of a dataset is stored, and where. HDF5's answers are corrected for pending
 * writes, and for filters that the program does not know of.
 */
#ifndef INTERPOSE_POLICY_STORAGE_QUERIES_H
#define INTERPOSE_POLICY_STORAGE_QUERIES_H

#include "interpose/registry/call.h"

/* Before any of them. With `needs_places`, pending writes are committed. False if the call has failed. */
bool storage_queries_begin(struct call *call, hid_t id, bool needs_places);

/* After HDF5 has answered. */
void storage_queries_correct_size(struct call *call, uint64_t *bytes);
void storage_queries_correct_count(struct call *call, uint64_t *count);
void storage_queries_correct_status(struct call *call, H5D_space_status_t *allocation);
void storage_queries_correct_offset(struct call *call);

/* `stored_bytes` is what HDF5 has said of the chunk; 0 if it is absent. The others may be NULL. */
void storage_queries_correct_chunk(struct call *call, uint64_t stored_bytes, unsigned *mask,
                                   uint64_t *address, uint64_t *bytes);

#endif
