/* How a dataset divides into chunks. A chunk's index is row-major, and holds for one extent only. */
#ifndef AGGREGATION_GEOMETRY_GRID_H
#define AGGREGATION_GEOMETRY_GRID_H

#include "aggregation/geometry/layout.h"
#include "support/failure.h"

struct grid {
    unsigned dimensions;
    size_t element_bytes;
    uint64_t chunk_elements;
    size_t chunk_bytes;
    uint64_t chunk[MAX_DIMENSIONS];
    uint64_t max_extent[MAX_DIMENSIONS]; /* UINT64_MAX is unlimited */
    uint64_t extent[MAX_DIMENSIONS];
    uint64_t chunks[MAX_DIMENSIONS]; /* along each dimension */
};

/* False if the chunks are too many for a 64-bit index. */
bool grid_set_extent(struct grid *grid, const uint64_t *extent);

/* True if the element at `coordinates` lies inside the extent. */
bool grid_contains(const struct grid *grid, const uint64_t *coordinates);

/* Fails, with the cause, unless `corner` is the first element of a chunk inside the extent. */
bool grid_check_corner(const struct grid *grid, const uint64_t *corner, struct failure *failure);

/* The chunk that holds the element at `coordinates`. */
uint64_t grid_index(const struct grid *grid, const uint64_t *coordinates);

/* The coordinates of a chunk's first element. */
void grid_corner(const struct grid *grid, uint64_t chunk, uint64_t *corner);

/* The same for a message, as "(0, 128)"; a very long one is cut short. */
struct corner_text {
    char text[80];
};
struct corner_text grid_corner_text(const struct grid *grid, uint64_t chunk);

/* How many of a chunk's elements lie inside `extent`, which includes its corner. */
uint64_t grid_elements_inside(const struct grid *grid, uint64_t chunk, const uint64_t *extent);

/* Those same elements, as a layout from the start of the chunk. */
void grid_layout_inside(const struct grid *grid, uint64_t chunk, const uint64_t *extent,
                        struct strided_layout *inside);

/* True if the chunk reaches past the present extent. */
bool grid_is_edge(const struct grid *grid, uint64_t chunk);

/* A hash of `seed` and one coordinate for each dimension. */
uint64_t grid_hash(const struct grid *grid, uint64_t seed, const uint64_t *coordinates);

/* Steps `position` through the box from `low` (NULL is all zeros) up to `high` in row-major order; false
 * after the last. */
bool grid_advance(unsigned dimensions, uint64_t *position, const uint64_t *low, const uint64_t *high);

/* As in "1x45x180". What does not fit is cut. */
void grid_spell_shape(char *out, size_t capacity, const uint64_t *shape, unsigned dimensions);

#endif
