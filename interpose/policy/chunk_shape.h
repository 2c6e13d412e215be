/* The shape of the chunks in which H5SLUICE_COMPRESS stores a dataset. */
#ifndef INTERPOSE_POLICY_CHUNK_SHAPE_H
#define INTERPOSE_POLICY_CHUNK_SHAPE_H

#include "aggregation/engine/dataset.h"

/* With its filters' overhead, a larger chunk could pass what one MPI-IO call of an old HDF5 takes. */
#define CHUNK_SHAPE_MOST_BYTES ((uint64_t)1 << 30)

struct chunking {
    unsigned dimensions;
    size_t element_bytes;
    uint64_t chunk[MAX_DIMENSIONS];
    uint64_t max_extent[MAX_DIMENSIONS];
};

struct chunking chunk_shape_of(const struct grid *grid);

/* Both saturate. */
uint64_t chunk_shape_bytes(const struct chunking *chunking);
uint64_t chunk_shape_box_bytes(const uint64_t *box, unsigned dimensions, size_t element_bytes);

/* Sets the chunk of a dataset that the program asked to be contiguous. */
void chunk_shape_choose(struct chunking *chunking);

/*
 * Sets the chunk that a rule asks for. `extent` is the dataset's, and the chunk so far is the program's own
 * or all ones. False, with nothing changed, if the shape does not fit.
 */
bool chunk_shape_obey(struct chunking *chunking, const struct chunk_request *request, const uint64_t *extent);

#endif
