/*
 * The chunk store of a file of one process: HDF5 moves the bytes, in H5Dwrite_chunk and H5Dread_chunk. It is
 * given only chunks that are absent, since H5Dwrite_chunk can leave an old chunk's filter mask in force.
 */
#ifndef AGGREGATION_STORE_SERIAL_SERIAL_STORE_H
#define AGGREGATION_STORE_SERIAL_SERIAL_STORE_H

#include "aggregation/store/store.h"

/* It keeps nothing between calls. HDF5 resizes, and there are no journals. */
extern const struct store serial_store;

enum chunk_state {
    CHUNK_STORED,
    CHUNK_ABSENT,
    CHUNK_WITHOUT_INDEX, /* none is stored, though HDF5's cache may have some */
    CHUNK_UNKNOWN,
};

/* Makes HDF5 store the chunk if its cache has changed it. */
enum chunk_state serial_store_probe(const struct dataset *dataset, uint64_t chunk);

/* Makes HDF5 store the chunk if its cache has changed it, and then drop it. False if it is not stored. */
bool serial_store_evict(const struct dataset *dataset, uint64_t chunk);

/* Checks, in a file in memory, that this HDF5 behaves as the above rely on. */
bool serial_store_try(struct failure *failure);

#endif
