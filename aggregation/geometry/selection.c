#include "aggregation/geometry/selection.h"

#include "aggregation/geometry/grid.h"
#include "support/memory.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Consecutive row-major offsets. */
struct rows {
    struct row {
        uint64_t offset;
        uint64_t length;
    } * items;
    size_t count;
    size_t capacity;
};

static uint64_t row_major(const struct selection *selection, const uint64_t *coordinates)
{
    uint64_t offset = 0;
    for (unsigned d = 0; d < selection->dimensions; d++)
        offset = offset * selection->extent[d] + coordinates[d];
    return offset;
}

static bool allocate_runs(struct selection *selection, size_t count, struct failure *failure)
{
    uint64_t elements = 1;
    for (unsigned d = 0; d < selection->dimensions; d++)
        elements = saturating_product(elements, selection->extent[d]);
    if (elements == UINT64_MAX)
        return FAILURE(failure, "an irregular selection needs a dataspace of fewer than 2^64 elements");
    selection->irregular = failure_calloc(failure, 1, sizeof(struct layout) + count * sizeof(struct run));
    return selection->irregular != NULL;
}

/*
 * HDF5 lists points and blocks without the selection's offset, but includes it in the bounds. This
 * moves the `count` listed positions so that their lowest coordinates are `first`.
 */
static void apply_offset(uint64_t *positions, size_t count, unsigned dimensions, const uint64_t *first)
{
    for (unsigned d = 0; d < dimensions; d++) {
        uint64_t lowest = UINT64_MAX;
        for (size_t i = 0; i < count; i++)
            lowest = smaller(lowest, positions[i * dimensions + d]);
        for (size_t i = 0; lowest != first[d] && i < count; i++)
            positions[i * dimensions + d] += first[d] - lowest;
    }
}

static bool read_points(struct selection *selection, hid_t space, const uint64_t *first,
                        struct failure *failure)
{
    const size_t count = selection->elements;
    uint64_t *points = failure_calloc(failure, count, selection->dimensions * sizeof *points);
    bool read =
        points && allocate_runs(selection, count, failure) &&
        real_hdf5_check(h5.Sget_select_elem_pointlist(space, 0, count, points), "listing points", failure);

    if (read) {
        apply_offset(points, count, selection->dimensions, first);
        for (size_t i = 0; i < count; i++)
            layout_append_run(selection->irregular, row_major(selection, points + i * selection->dimensions),
                              1);
    }
    free(points);
    return read;
}

/* `block` is its first coordinates and then its last. */
static bool add_rows(struct rows *rows, const struct selection *selection, const uint64_t *block,
                     struct failure *failure)
{
    const unsigned inner = selection->dimensions - 1;
    uint64_t position[MAX_DIMENSIONS];
    uint64_t end[MAX_DIMENSIONS];

    for (unsigned d = 0; d <= inner; d++) {
        position[d] = block[d];
        end[d] = block[selection->dimensions + d] + 1;
    }
    do {
        if (!MEMORY_GROW(&rows->items, &rows->capacity, rows->count + 1, failure))
            return false;
        rows->items[rows->count++] = (struct row){row_major(selection, position), end[inner] - block[inner]};
    } while (grid_advance(inner, position, block, end));
    return true;
}

static int compare_rows(const void *a, const void *b)
{
    return compare(((const struct row *)a)->offset, ((const struct row *)b)->offset);
}

/* A union of blocks is transferred in row-major order, so the rows of its blocks interleave. */
static bool read_blocks(struct selection *selection, hid_t space, const uint64_t *first,
                        struct failure *failure)
{
    const hssize_t count = h5.Sget_select_hyper_nblocks(space);
    const size_t block_words = 2 * (size_t)selection->dimensions;
    if (!real_hdf5_check(count, "counting blocks", failure))
        return false;

    struct rows rows = {0};
    uint64_t *blocks = failure_calloc(failure, (size_t)count, block_words * sizeof *blocks);
    bool read = blocks && real_hdf5_check(h5.Sget_select_hyper_blocklist(space, 0, (uint64_t)count, blocks),
                                          "listing blocks", failure);
    if (read)
        apply_offset(blocks, 2 * (size_t)count, selection->dimensions, first);
    for (size_t i = 0; read && i < (size_t)count; i++)
        read = add_rows(&rows, selection, blocks + i * block_words, failure);
    free(blocks);

    read = read && allocate_runs(selection, rows.count, failure);
    if (read && rows.items) {
        qsort(rows.items, rows.count, sizeof *rows.items, compare_rows);
        for (size_t i = 0; i < rows.count; i++)
            layout_append_run(selection->irregular, rows.items[i].offset, rows.items[i].length);
    }
    free(rows.items);
    return read;
}

static struct slab one_block(uint64_t start, uint64_t length)
{
    return (struct slab){.start = start, .stride = length, .count = 1, .block = length};
}

static bool read_slabs(struct selection *selection, hid_t space, const uint64_t *first,
                       struct failure *failure)
{
    uint64_t start[MAX_DIMENSIONS];
    uint64_t stride[MAX_DIMENSIONS];
    uint64_t count[MAX_DIMENSIONS];
    uint64_t block[MAX_DIMENSIONS];

    if (!real_hdf5_check(h5.Sget_regular_hyperslab(space, start, stride, count, block), "reading a hyperslab",
                         failure))
        return false;

    /* HDF5 can take a union of overlapping hyperslabs for a regular one that it is not, and cannot write it
     * either. */
    uint64_t elements = 1;
    bool consistent = true;
    for (unsigned d = 0; d < selection->dimensions; d++) {
        struct slab *slab = &selection->slabs[d];
        *slab = count[d] == 1 || stride[d] == block[d]
                    ? one_block(first[d], count[d] * block[d])
                    : (struct slab){first[d], stride[d], count[d], block[d]};
        elements *= slab->count * slab->block;
        consistent &= slab->block <= slab->stride &&
                      slab->start + (slab->count - 1) * slab->stride + slab->block - 1 <= selection->last[d];
    }
    return (consistent && elements == selection->elements) ||
           FAILURE(failure,
                   "HDF5's accounts of a selection disagree; combine hyperslabs that do not overlap");
}

static bool read_bounds(struct selection *selection, hid_t space, uint64_t *first, struct failure *failure)
{
    if (!real_hdf5_check(h5.Sget_select_bounds(space, first, selection->last), "reading a selection",
                         failure))
        return false;
    for (unsigned d = 0; d < selection->dimensions; d++)
        if (selection->last[d] >= selection->extent[d])
            return FAILURE(failure, "a selection reaches outside its dataspace in dimension %u", d);
    return true;
}

bool selection_read(struct selection *selection, hid_t space, struct failure *failure)
{
    uint64_t first[MAX_DIMENSIONS];

    selection->irregular = NULL;
    hssize_t elements = h5.Sget_select_npoints(space);
    if (elements < 0 && h5.Sget_select_type(space) == H5S_SEL_HYPERSLABS)
        return FAILURE(failure, "a selection is unlimited, or has 2^63 elements or more");
    if (!real_hdf5_check(elements, "reading a dataspace", failure))
        return false;
    int dimensions = h5.Sget_simple_extent_dims(space, selection->extent, NULL);
    if (!real_hdf5_check(dimensions, "reading a dataspace's extent", failure))
        return false;
    selection->elements = (uint64_t)elements;
    selection->dimensions = (unsigned)dimensions;
    if (elements == 0)
        return true;

    H5S_sel_type type = h5.Sget_select_type(space);
    if (type == H5S_SEL_ALL) {
        for (unsigned d = 0; d < selection->dimensions; d++) {
            selection->slabs[d] = one_block(0, selection->extent[d]);
            selection->last[d] = selection->extent[d] - 1;
        }
        return true;
    }
    if (!read_bounds(selection, space, first, failure))
        return false;
    if (type == H5S_SEL_POINTS)
        return read_points(selection, space, first, failure);
    return h5.Sis_regular_hyperslab(space) > 0 ? read_slabs(selection, space, first, failure)
                                               : read_blocks(selection, space, first, failure);
}

void selection_free(struct selection *selection)
{
    free(selection->irregular);
    selection->irregular = NULL;
}

const struct layout *selection_layout(const struct selection *selection, struct strided_layout *storage,
                                      uint64_t *origin)
{
    struct axis axes[MAX_DIMENSIONS];
    uint64_t step = 1;

    *origin = 0;
    if (selection->irregular)
        return selection->irregular;
    for (unsigned d = selection->dimensions; d-- > 0;) {
        const struct slab *slab = &selection->slabs[d];
        axes[d] = (struct axis){slab->count * slab->block, step, slab->block, slab->stride * step, 0};
        *origin += slab->start * step;
        step *= selection->extent[d];
    }
    layout_from_axes(storage, axes, selection->dimensions);
    return &storage->layout;
}
