#include "aggregation/geometry/grid.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <stdio.h>

bool grid_set_extent(struct grid *grid, const uint64_t *extent)
{
    uint64_t total = 1;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        grid->extent[d] = extent[d];
        grid->chunks[d] = divide_up(extent[d], grid->chunk[d]);
        total = saturating_product(total, grid->chunks[d]);
    }
    return total < UINT64_MAX;
}

bool grid_contains(const struct grid *grid, const uint64_t *coordinates)
{
    for (unsigned d = 0; d < grid->dimensions; d++)
        if (coordinates[d] >= grid->extent[d])
            return false;
    return true;
}

bool grid_check_corner(const struct grid *grid, const uint64_t *corner, struct failure *failure)
{
    if (!grid_contains(grid, corner))
        return FAILURE(failure, "the chunk's offset lies outside the dataset's extent");
    for (unsigned d = 0; d < grid->dimensions; d++)
        if (corner[d] % grid->chunk[d] != 0)
            return FAILURE(failure, "the chunk's offset is not on a chunk boundary");
    return true;
}

uint64_t grid_index(const struct grid *grid, const uint64_t *coordinates)
{
    uint64_t index = 0;
    for (unsigned d = 0; d < grid->dimensions; d++)
        index = index * grid->chunks[d] + coordinates[d] / grid->chunk[d];
    return index;
}

void grid_corner(const struct grid *grid, uint64_t chunk, uint64_t *corner)
{
    for (unsigned d = grid->dimensions; d-- > 0;) {
        corner[d] = chunk % grid->chunks[d] * grid->chunk[d];
        chunk /= grid->chunks[d];
    }
}

struct corner_text grid_corner_text(const struct grid *grid, uint64_t chunk)
{
    struct corner_text out = {""};
    uint64_t corner[MAX_DIMENSIONS];
    size_t used = 0;

    grid_corner(grid, chunk, corner);
    for (unsigned d = 0; d < grid->dimensions && used < sizeof out.text; d++)
        used += (size_t)snprintf(out.text + used, sizeof out.text - used, "%s%" PRIu64 "%s", d ? ", " : "(",
                                 corner[d], d + 1 < grid->dimensions ? "" : ")");
    return out;
}

void grid_layout_inside(const struct grid *grid, uint64_t chunk, const uint64_t *extent,
                        struct strided_layout *inside)
{
    struct axis axes[MAX_DIMENSIONS];
    uint64_t corner[MAX_DIMENSIONS];
    uint64_t step = 1;

    grid_corner(grid, chunk, corner);
    for (unsigned d = grid->dimensions; d-- > 0;) {
        axes[d] = layout_plain_axis(smaller(grid->chunk[d], extent[d] - corner[d]), step);
        step *= grid->chunk[d];
    }
    layout_from_axes(inside, axes, grid->dimensions);
}

uint64_t grid_elements_inside(const struct grid *grid, uint64_t chunk, const uint64_t *extent)
{
    struct strided_layout inside;
    grid_layout_inside(grid, chunk, extent, &inside);
    return inside.layout.elements;
}

bool grid_is_edge(const struct grid *grid, uint64_t chunk)
{
    return grid_elements_inside(grid, chunk, grid->extent) < grid->chunk_elements;
}

uint64_t grid_hash(const struct grid *grid, uint64_t seed, const uint64_t *coordinates)
{
    uint64_t hash = hash_mix(0, seed);
    for (unsigned d = 0; d < grid->dimensions; d++)
        hash = hash_mix(hash, coordinates[d]);
    return hash;
}

bool grid_advance(unsigned dimensions, uint64_t *position, const uint64_t *low, const uint64_t *high)
{
    for (unsigned d = dimensions; d-- > 0;) {
        if (++position[d] < high[d])
            return true;
        position[d] = low ? low[d] : 0;
    }
    return false;
}

void grid_spell_shape(char *out, size_t capacity, const uint64_t *shape, unsigned dimensions)
{
    size_t used = 0;

    *out = '\0';
    for (unsigned d = 0; d < dimensions && used < capacity; d++)
        used += (size_t)snprintf(out + used, capacity - used, "%s%" PRIu64, d ? "x" : "", shape[d]);
}
