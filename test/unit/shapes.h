/* Small random datasets and selections, with the selected elements listed one by one. */
#ifndef TEST_UNIT_SHAPES_H
#define TEST_UNIT_SHAPES_H

#include "aggregation/geometry/mapping.h"
#include "test/unit/fixtures.h"

enum { SHAPE_MAX_DIMENSIONS = 4, SHAPE_MAX_ELEMENTS = 4096 };

struct shape {
    struct selection selection; /* for selection_free() */
    size_t count;
    uint64_t coordinates[SHAPE_MAX_ELEMENTS][SHAPE_MAX_DIMENSIONS];
};

struct place {
    uint64_t chunk;
    uint64_t in_chunk;
};

/* A dataset of at most SHAPE_MAX_ELEMENTS, whose chunks are no larger than that either. */
struct grid shape_grid(void);

/* The dataspace of these selections may have another extent than the dataset, as HDF5 allows. */
void shape_regular(struct shape *shape, const struct grid *grid);
void shape_irregular(struct shape *shape, const struct grid *grid);

struct place shape_place(const struct grid *grid, const uint64_t *coordinates);

#endif
