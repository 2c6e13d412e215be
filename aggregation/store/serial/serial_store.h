/* The chunk store of a file of one process: HDF5 moves the bytes, in H5Dwrite_chunk and H5Dread_chunk. */
#ifndef AGGREGATION_STORE_SERIAL_SERIAL_STORE_H
#define AGGREGATION_STORE_SERIAL_SERIAL_STORE_H

#include "aggregation/store/store.h"

/* Sets the file's store. It has what reads and writes need; HDF5 resizes, and there are no journals. */
bool serial_store_open(struct file *file, struct failure *failure);

/*
 * NULL if we may store the dataset's chunks; else the route log's word for why not. Unlike a parallel one,
 * such a file takes HDF5's writes and ours in any order, so the answer may change.
 */
const char *serial_store_write_refusal(const struct dataset *dataset);

#endif
