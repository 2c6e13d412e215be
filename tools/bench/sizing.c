#include "tools/bench/sizing.h"

#include "support/numbers.h"
#include "tools/bench/job.h"

/* Far beyond any machine's memory, and far from overflowing the arithmetic on coordinates. */
#define MAX_DATASET_BYTES ((uint64_t)1 << 50)

/* As many whole rows and planes of `bounds` as `elements` allows. */
static struct shape fill_fastest_first(struct shape bounds, hsize_t elements)
{
    for (int d = bounds.dims - 1; d >= 0; d--) {
        bounds.length[d] = larger(smaller(bounds.length[d], elements), 1);
        elements /= bounds.length[d];
    }
    return bounds;
}

static struct shape choose_chunk(const struct options *options, const struct pattern *pattern,
                                 const struct source *source, const struct shape *shape)
{
    /* 1 MiB of floats is then 16 x 64 x 256. */
    static const struct shape usual_bounds = {3, {UINT32_MAX, 64, 256}};

    if (options->chunk.dims)
        return options->chunk;
    if (options->chunk_bytes)
        return fill_fastest_first(shape->dims ? *shape : usual_bounds,
                                  options->chunk_bytes / source->element_bytes);
    if (pattern->chunk.dims)
        return pattern->chunk;
    if (!pattern->chunk_bytes) {
        struct shape step = *shape;
        step.length[0] = 1;
        return step;
    }
    return fill_fastest_first(shape->dims ? *shape : usual_bounds,
                              smaller(pattern->chunk_bytes / source->element_bytes, source->elements));
}

/* `shape` with the number of layers along its slowest dimension that comes nearest to `bytes`. */
static struct shape stack(struct shape shape, hsize_t layer_depth, uint64_t bytes, size_t element_bytes)
{
    shape.length[0] = layer_depth;
    uint64_t layer_bytes = saturating_product(shape_elements(&shape), element_bytes);
    shape.length[0] *= larger(bytes / layer_bytes + (bytes % layer_bytes > layer_bytes / 2), 1);
    return shape;
}

/* gzip looks back 32 KiB and LZ4 64 KiB, which after a shuffle is as many elements. Zstandard goes further.
 */
static bool sees_repetition(const struct options *options, const struct source *source)
{
    return options->filters.codec == COMPRESS_ZSTD || source->elements <= 64 * KIB;
}

struct grid sizing_choose(const struct options *options, const struct pattern *pattern,
                          const struct source *source)
{
    struct grid grid = {.source = source, .shape = options->shape.dims ? options->shape : pattern->shape};
    grid.variables = pattern->variables && options->variables ? options->variables : pattern->variables;
    grid.variables += grid.variables == 0;
    if (options->size_bytes && grid.shape.dims)
        grid.shape = stack(grid.shape, 1, options->size_bytes, source->element_bytes * grid.variables);
    grid.chunk = choose_chunk(options, pattern, source, &grid.shape);
    if (!grid.shape.dims) {
        uint64_t bytes =
            options->size_bytes ? options->size_bytes : pattern->rank_bytes * (uint64_t)job_ranks;
        grid.shape = stack(grid.chunk, grid.chunk.length[0], bytes, source->element_bytes);
    }

    bool fits = grid.chunk.dims == grid.shape.dims;
    for (int d = pattern->extends; fits && d < grid.shape.dims; d++)
        fits = grid.chunk.length[d] <= grid.shape.length[d];
    job_require(fits, EXIT_USAGE, "%s: a chunk of %s does not fit a dataset of %s; set --chunk and --shape",
                pattern->name, shape_text(&grid.chunk).text, shape_text(&grid.shape).text);
    job_require(shape_elements(&grid.chunk) <= source->elements || !sees_repetition(options, source),
                EXIT_USAGE,
                "%s: a chunk of %s would repeat the input's %llu values and compress too well; "
                "choose a smaller --chunk",
                pattern->name, shape_text(&grid.chunk).text, (unsigned long long)source->elements);
    job_require(grid_bytes(&grid) <= MAX_DATASET_BYTES, EXIT_USAGE, "%s: a dataset of %s is too large",
                pattern->name, shape_text(&grid.shape).text);
    return grid;
}
