/* The reads, writes and resizes of a team of one whose chunks are held in memory. All are within a call. */
#ifndef INTERPOSE_POLICY_HOLDING_H
#define INTERPOSE_POLICY_HOLDING_H

#include "aggregation/request/request.h"
#include "interpose/policy/route.h"

/* Whether writes to a dataset in a tracked file go through holding_write(). */
bool holding_applies(const struct open_dataset *handle);

/*
 * Records the route. False if HDF5 is to do the write, which in a serial file it can at any time. So it is
 * HDF5 that judges faulty arguments. `failure` is that of finding the handle.
 */
bool holding_write(struct call *call, struct open_dataset *handle, const struct arguments *arguments,
                   enum transfer_mode mode, struct failure *failure);

/* For H5Dwrite_chunk, from a program that does not know of the pipeline that COMPRESS has added. */
void holding_write_raw_chunk(struct open_dataset *handle, const uint64_t *corner, const void *raw,
                             struct failure *failure);

/* True if the read is done, or the call has failed. Otherwise the file has all that the read needs. */
bool holding_read(struct call *call, hid_t id, const struct arguments *arguments);

/* Stores what a new `extent` may cut. True if HDF5 is then to do the resize by itself. */
bool holding_resize(struct call *call, struct open_dataset *handle, const uint64_t *extent);

#endif
