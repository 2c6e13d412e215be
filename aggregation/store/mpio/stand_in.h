/*
 * HDF5 does not tell cheaply where a chunk is, nor at all where it would put one. So we ask it to read or
 * write a stand-in buffer. The MPI_File wrappers recognise that, move no data, and note the offset.
 */
#ifndef AGGREGATION_STORE_MPIO_STAND_IN_H
#define AGGREGATION_STORE_MPIO_STAND_IN_H

#include "aggregation/store/schedule.h"
#include "support/hdf5/real_hdf5.h"

/* For the wrappers of MPI_File_read_at and MPI_File_write_at. The first is for any thread, and quick. */
bool stand_in_is(const void *buffer);
int stand_in_intercept(MPI_Offset offset, int count, MPI_Datatype type, MPI_Status *status);

/* True if those wrappers see the calls that HDF5 makes on this file. Local, and harmless if they do not. */
bool stand_in_is_intercepted(MPI_File handle);

/* Makes the stand-in real memory of at least that size, so that no use of it by HDF5 could do harm. */
bool stand_in_reserve(size_t bytes, struct failure *failure);
void stand_in_release(void);
size_t stand_in_bytes(void);

/* To find out whether HDF5 writes into it between these two. */
void stand_in_mark(void);
bool stand_in_is_untouched(void);

/* H5Dread_chunk. The mask is the one that HDF5 gives, right or wrong. */
bool stand_in_read(hid_t dataset, const uint64_t *corner, struct extent *extent, struct failure *failure);

/* H5Dwrite_chunk with the size and mask of `extent`, whose offset it sets. */
bool stand_in_write(hid_t dataset, const uint64_t *corner, struct extent *extent, struct failure *failure);

#endif
