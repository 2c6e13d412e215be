#include "interpose/policy/chunk_shape.h"

#include "support/numbers.h"

#include <string.h>

/* Large enough to compress well and keep the index small; HDF5's default chunk cache still holds one. */
#define CHUNK_BYTES MIB

/* Half of deflate's window. Smaller chunks compress worse, and their index entries begin to count. */
#define MIN_CHUNK_BYTES (16 * KIB)

struct chunking chunk_shape_of(const struct grid *grid)
{
    struct chunking chunking = {.dimensions = grid->dimensions, .element_bytes = grid->element_bytes};

    memcpy(chunking.chunk, grid->chunk, sizeof chunking.chunk);
    memcpy(chunking.max_extent, grid->max_extent, sizeof chunking.max_extent);
    return chunking;
}

uint64_t chunk_shape_box_bytes(const uint64_t *box, unsigned dimensions, size_t element_bytes)
{
    uint64_t bytes = element_bytes;

    for (unsigned d = 0; d < dimensions; d++)
        bytes = saturating_product(bytes, box[d]);
    return bytes;
}

uint64_t chunk_shape_bytes(const struct chunking *chunking)
{
    return chunk_shape_box_bytes(chunking->chunk, chunking->dimensions, chunking->element_bytes);
}

/* Whole rows while they fit, so that a row-major writer fills chunks; then equal parts of one dimension. */
static void fit(struct chunking *chunking, const uint64_t *box, uint64_t bytes)
{
    uint64_t room = larger(bytes / chunking->element_bytes, 1);

    for (unsigned d = chunking->dimensions; d-- > 0;) {
        chunking->chunk[d] = divide_up(box[d], divide_up(box[d], room));
        room = chunking->chunk[d] < box[d] ? 1 : room / box[d];
    }
}

/* A chunk of a given size spans the inner dimensions as far as they reach now, and takes the rest in the
 * first. */
bool chunk_shape_obey(struct chunking *chunking, const struct chunk_request *request, const uint64_t *extent)
{
    struct chunking asked = *chunking;
    uint64_t box[MAX_DIMENSIONS] = {0};
    bool fits = request->bytes > 0 || request->dimensions == chunking->dimensions;

    for (unsigned d = 0; d < chunking->dimensions && fits; d++) {
        const uint64_t reach =
            d == 0 ? smaller(request->bytes, CHUNK_SHAPE_MOST_BYTES) : larger(extent[d], chunking->chunk[d]);
        box[d] = chunking->max_extent[d] == H5S_UNLIMITED ? reach : chunking->max_extent[d];
        asked.chunk[d] = request->shape[d];
        fits = asked.chunk[d] <= chunking->max_extent[d];
    }
    if (fits && request->bytes > 0)
        fit(&asked, box, request->bytes);
    if (!fits || chunk_shape_bytes(&asked) > CHUNK_SHAPE_MOST_BYTES)
        return false;
    *chunking = asked;
    return true;
}

/* Whether the first dimension is likely to count steps, and not the rows of a matrix or of a table. */
static bool looks_like_steps(const struct chunking *chunking, uint64_t slab_bytes)
{
    enum { MIN_ROW_TO_STEPS_RATIO = 4, MIN_STEP_BYTES = 1024, MAX_THIN_STEPS = 65536 };
    const uint64_t *extent = chunking->max_extent;

    if (chunking->dimensions < 2 ||
        (chunking->dimensions == 2 && extent[1] / MIN_ROW_TO_STEPS_RATIO < extent[0]))
        return false;
    return slab_bytes >= MIN_CHUNK_BYTES || (slab_bytes >= MIN_STEP_BYTES && extent[0] <= MAX_THIN_STEPS);
}

/* A chunk that spans several steps is filtered again at the flush after each. */
void chunk_shape_choose(struct chunking *chunking)
{
    const uint64_t slab_bytes =
        chunk_shape_box_bytes(chunking->max_extent + 1, chunking->dimensions - 1, chunking->element_bytes);

    fit(chunking, chunking->max_extent, CHUNK_BYTES);
    if (looks_like_steps(chunking, slab_bytes))
        chunking->chunk[0] = smaller(chunking->chunk[0], divide_up(MIN_CHUNK_BYTES, slab_bytes));
}
