#include "tools/bench/grid.h"

#include "support/numbers.h"
#include "tools/bench/job.h"

#include <stdio.h>

uint64_t shape_elements(const struct shape *shape)
{
    uint64_t elements = 1;
    for (int d = 0; d < shape->dims; d++)
        elements = saturating_product(elements, shape->length[d]);
    return elements;
}

struct shape_text shape_text(const struct shape *shape)
{
    struct shape_text result = {""};
    size_t used = 0;
    for (int d = 0; d < shape->dims; d++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%llu", d ? "x" : "",
                                 (unsigned long long)shape->length[d]);
    return result;
}

uint64_t grid_bytes(const struct grid *grid)
{
    return saturating_product(shape_elements(&grid->shape), grid->source->element_bytes * grid->variables);
}

static hsize_t chunks_along(const struct grid *grid, int d)
{
    return divide_up(grid->shape.length[d], grid->chunk.length[d]);
}

struct grid grid_of_variable(const struct grid *grid, unsigned variable)
{
    struct grid one = *grid;
    one.first_chunk = variable;
    for (int d = 0; d < grid->shape.dims; d++)
        one.first_chunk *= chunks_along(grid, d);
    return one;
}

/* The slowest dimension among those where `factor` times as many cuts most shrink the largest share. */
static int best_cut(const struct grid *grid, int first_dim, const hsize_t *parts, hsize_t factor)
{
    int best = first_dim;
    double best_gain = 0;
    for (int d = first_dim; d < grid->shape.dims; d++) {
        hsize_t chunks = chunks_along(grid, d);
        double gain = (double)divide_up(chunks, parts[d]) / (double)divide_up(chunks, parts[d] * factor);
        if (gain > best_gain) {
            best = d;
            best_gain = gain;
        }
    }
    return best;
}

struct box grid_share(const struct grid *grid, int first_dim, int rank, int ranks)
{
    hsize_t parts[GRID_MAX_DIMS];
    for (int d = 0; d < GRID_MAX_DIMS; d++)
        parts[d] = 1;
    for (int factor = 2; ranks > 1; factor++)
        for (; ranks % factor == 0; ranks /= factor)
            parts[best_cut(grid, first_dim, parts, (hsize_t)factor)] *= (hsize_t)factor;

    struct box share = {.shape.dims = grid->shape.dims};
    hsize_t rest = (hsize_t)rank;
    for (int d = grid->shape.dims - 1; d >= 0; rest /= parts[d--]) {
        hsize_t part = rest % parts[d];
        hsize_t first = divide_up(chunks_along(grid, d) * part, parts[d]) * grid->chunk.length[d];
        hsize_t end = divide_up(chunks_along(grid, d) * (part + 1), parts[d]) * grid->chunk.length[d];
        share.start[d] = smaller(first, grid->shape.length[d]);
        share.shape.length[d] = smaller(end, grid->shape.length[d]) - share.start[d];
    }
    return share;
}

void box_locate(const struct box *box, hsize_t index, hsize_t *at)
{
    for (int d = box->shape.dims - 1; d >= 0; d--) {
        at[d] = box->start[d] + index % box->shape.length[d];
        index /= box->shape.length[d];
    }
}

void box_select(const struct box *box, hid_t space)
{
    if (shape_elements(&box->shape) > 0)
        CHECKED(H5Sselect_hyperslab(space, H5S_SELECT_SET, box->start, NULL, box->shape.length, NULL));
    else
        CHECKED(H5Sselect_none(space));
}

unsigned char *grid_copy_run(const struct grid *grid, const hsize_t *at, hsize_t count, unsigned char *to)
{
    const int last = grid->shape.dims - 1;
    const hsize_t width = grid->chunk.length[last];
    const hsize_t chunk_elements = shape_elements(&grid->chunk);

    hsize_t chunk_row = 0;
    hsize_t row_in_chunk = 0;
    for (int d = 0; d < last; d++) {
        chunk_row = chunk_row * chunks_along(grid, d) + at[d] / grid->chunk.length[d];
        row_in_chunk = row_in_chunk * grid->chunk.length[d] + at[d] % grid->chunk.length[d];
    }
    for (hsize_t x = at[last], end = x + count; x < end;) {
        hsize_t chunk = grid->first_chunk + chunk_row * chunks_along(grid, last) + x / width;
        hsize_t run = smaller(end - x, width - x % width);
        source_copy(grid->source, chunk * chunk_elements + row_in_chunk * width + x % width, run, to);
        to += run * grid->source->element_bytes;
        x += run;
    }
    return to;
}

unsigned char *grid_copy_box(const struct grid *grid, const struct box *box, unsigned char *to)
{
    const hsize_t width = box->shape.length[box->shape.dims - 1];
    const hsize_t elements = shape_elements(&box->shape);
    for (hsize_t index = 0; index < elements; index += width) {
        hsize_t at[GRID_MAX_DIMS] = {0};
        box_locate(box, index, at);
        to = grid_copy_run(grid, at, width, to);
    }
    return to;
}
