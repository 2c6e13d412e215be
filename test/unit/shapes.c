#include "test/unit/shapes.h"

enum { MAX_RUNS = 60, MAX_RUN_LENGTH = 40 };

struct grid shape_grid(void)
{
    static const uint64_t longest[SHAPE_MAX_DIMENSIONS + 1] = {0, 1000, 64, 16, 8};
    struct grid grid = {.dimensions = (unsigned)draw_between(1, SHAPE_MAX_DIMENSIONS),
                        .element_bytes = draw_between(1, 8),
                        .chunk_elements = 1};
    const uint64_t limit = draw(2) ? longest[grid.dimensions] : 4;
    uint64_t extent[SHAPE_MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid.dimensions; d++) {
        extent[d] = draw_between(1, limit);
        grid.chunk[d] = draw_between(1, draw(2) ? limit : 3);
        grid.chunk_elements *= grid.chunk[d];
    }
    grid.chunk_bytes = grid.chunk_elements * grid.element_bytes;
    assert_true(grid_set_extent(&grid, extent));
    return grid;
}

static uint64_t begin(struct shape *shape, const struct grid *grid, bool may_be_larger)
{
    uint64_t elements = 1;

    shape->count = 0;
    shape->selection = (struct selection){.dimensions = grid->dimensions};
    for (unsigned d = 0; d < grid->dimensions; d++) {
        uint64_t other = draw_between(1, grid->extent[d] + (may_be_larger ? 3 : 0));
        elements *= shape->selection.extent[d] = draw(4) ? grid->extent[d] : other;
    }
    return elements;
}

static void add_element(struct shape *shape, const uint64_t *coordinates)
{
    for (unsigned d = 0; d < shape->selection.dimensions; d++) {
        shape->coordinates[shape->count][d] = coordinates[d];
        shape->selection.last[d] = larger(shape->selection.last[d], coordinates[d]);
    }
    shape->selection.elements = ++shape->count;
}

static struct slab draw_slab(uint64_t extent)
{
    if (draw(3) == 0)
        return (struct slab){.start = 0, .stride = extent, .count = 1, .block = extent};

    struct slab slab = {.start = draw(2) * draw(extent)};
    const uint64_t room = extent - slab.start;
    slab.block = draw_between(1, draw(2) ? room : smaller(room, 3));
    slab.stride = slab.block + draw(draw(2) ? 3 : extent);
    slab.count = draw_between(1, (room - slab.block) / slab.stride + 1);
    return slab;
}

static bool slabs_hold(const struct selection *selection, const uint64_t *coordinates)
{
    for (unsigned d = 0; d < selection->dimensions; d++) {
        const struct slab *slab = &selection->slabs[d];
        uint64_t distance = coordinates[d] - slab->start;
        if (coordinates[d] < slab->start || distance / slab->stride >= slab->count ||
            distance % slab->stride >= slab->block)
            return false;
    }
    return true;
}

void shape_regular(struct shape *shape, const struct grid *grid)
{
    uint64_t coordinates[SHAPE_MAX_DIMENSIONS] = {0};

    begin(shape, grid, true);
    for (unsigned d = 0; d < grid->dimensions; d++)
        shape->selection.slabs[d] = draw_slab(smaller(grid->extent[d], shape->selection.extent[d]));
    do {
        if (slabs_hold(&shape->selection, coordinates))
            add_element(shape, coordinates);
    } while (grid_advance(grid->dimensions, coordinates, NULL, grid->extent));
}

void shape_irregular(struct shape *shape, const struct grid *grid)
{
    const uint64_t elements = begin(shape, grid, false);
    struct selection *selection = &shape->selection;

    selection->irregular = calloc(1, sizeof(struct layout) + MAX_RUNS * sizeof(struct run));
    assert_non_null(selection->irregular);
    for (uint64_t runs = draw_between(1, MAX_RUNS); runs > 0; runs--) {
        const uint64_t first = draw(elements);
        const uint64_t length = draw(2) ? 1 : draw_between(1, smaller(elements - first, MAX_RUN_LENGTH));

        layout_append_run(selection->irregular, first, length);
        for (uint64_t offset = first; offset < first + length; offset++) {
            uint64_t coordinates[SHAPE_MAX_DIMENSIONS] = {0};
            for (uint64_t d = grid->dimensions, rest = offset; d-- > 0; rest /= selection->extent[d])
                coordinates[d] = rest % selection->extent[d];
            add_element(shape, coordinates);
        }
    }
}

struct place shape_place(const struct grid *grid, const uint64_t *coordinates)
{
    struct place place = {0};

    for (unsigned d = 0; d < grid->dimensions; d++) {
        place.chunk =
            place.chunk * divide_up(grid->extent[d], grid->chunk[d]) + coordinates[d] / grid->chunk[d];
        place.in_chunk = place.in_chunk * grid->chunk[d] + coordinates[d] % grid->chunk[d];
    }
    return place;
}
