#include "aggregation/geometry/mapping.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The part of a slab that falls in one chunk. */
struct segment {
    uint64_t first; /* counted in the slab's selected coordinates */
    uint64_t count;
    uint64_t coordinate; /* of the first */
};

/* Consecutive elements of an irregular selection that are consecutive in one chunk too. */
struct stretches {
    struct stretch {
        uint64_t chunk;
        uint64_t in_source;
        uint32_t in_chunk;
        uint32_t length;
    } * items;
    size_t count;
    size_t capacity;
};

static struct segment segment_at(const struct slab *slab, uint64_t chunk_length, uint64_t first)
{
    uint64_t coordinate = slab->start + first / slab->block * slab->stride + first % slab->block;
    uint64_t reach = (coordinate / chunk_length + 1) * chunk_length - slab->start;
    uint64_t before_next_chunk =
        reach / slab->stride * slab->block + smaller(reach % slab->stride, slab->block);

    return (struct segment){first, smaller(before_next_chunk, slab->count * slab->block) - first, coordinate};
}

/* Most pieces have the shape of the one before, and then share its layout. */
static const struct layout *keep_layout(struct pieces *pieces, const struct axis *axes, unsigned count,
                                        const struct layout *previous, struct failure *failure)
{
    struct strided_layout strided;

    layout_from_axes(&strided, axes, count);
    size_t bytes = layout_bytes(&strided.layout);
    if (previous && layout_bytes(previous) == bytes && memcmp(previous, &strided, bytes) == 0)
        return previous;
    void *kept = arena_allocate(&pieces->arena, bytes, failure);
    return kept ? memcpy(kept, &strided, bytes) : NULL;
}

static bool add_box(const struct grid *grid, const struct slab *slabs, const struct segment *segments,
                    struct pieces *pieces, struct failure *failure)
{
    const struct piece previous = pieces->count ? pieces->items[pieces->count - 1] : (struct piece){0};
    struct axis in_chunk[MAX_DIMENSIONS];
    struct axis in_source[MAX_DIMENSIONS];
    uint64_t coordinates[MAX_DIMENSIONS];
    uint64_t chunk_step = 1;
    uint64_t source_step = 1;
    struct piece piece = {.bytes = grid->element_bytes};

    for (unsigned d = grid->dimensions; d-- > 0;) {
        const struct segment *segment = &segments[d];
        in_chunk[d] = (struct axis){segment->count, chunk_step, slabs[d].block, slabs[d].stride * chunk_step,
                                    segment->first % slabs[d].block};
        in_source[d] = layout_plain_axis(segment->count, source_step);
        coordinates[d] = segment->coordinate;
        piece.bytes *= segment->count;
        piece.chunk_origin += segment->coordinate % grid->chunk[d] * chunk_step;
        piece.source_origin += segment->first * source_step;
        chunk_step *= grid->chunk[d];
        source_step *= slabs[d].count * slabs[d].block;
    }
    piece.chunk = grid_index(grid, coordinates);
    piece.in_chunk = keep_layout(pieces, in_chunk, grid->dimensions, previous.in_chunk, failure);
    piece.in_source = keep_layout(pieces, in_source, grid->dimensions, previous.in_source, failure);
    return piece.in_chunk && piece.in_source && pieces_add(pieces, &piece, failure);
}

static bool next_box(const struct grid *grid, const struct slab *slabs, struct segment *segments)
{
    for (unsigned d = grid->dimensions; d-- > 0;) {
        uint64_t next = segments[d].first + segments[d].count;
        bool more = next < slabs[d].count * slabs[d].block;
        segments[d] = segment_at(&slabs[d], grid->chunk[d], more ? next : 0);
        if (more)
            return true;
    }
    return false;
}

static bool cut_regular(const struct grid *grid, const struct slab *slabs, struct pieces *pieces,
                        struct failure *failure)
{
    struct segment segments[MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid->dimensions; d++)
        segments[d] = segment_at(&slabs[d], grid->chunk[d], 0);
    do {
        if (!add_box(grid, slabs, segments, pieces, failure))
            return false;
    } while (next_box(grid, slabs, segments));
    return true;
}

/* As much of `run` as stays in one row of one chunk. */
static struct stretch stretch_at(const struct grid *grid, const uint64_t *extent, struct span run)
{
    struct stretch stretch = {0};
    uint64_t chunk_step = 1;
    uint64_t index_step = 1;

    for (unsigned d = grid->dimensions; d-- > 0;) {
        uint64_t coordinate = run.offset % extent[d];
        uint64_t in_chunk = coordinate % grid->chunk[d];
        if (d == grid->dimensions - 1)
            stretch.length =
                (uint32_t)smaller(run.length, smaller(grid->chunk[d] - in_chunk, extent[d] - coordinate));
        stretch.chunk += coordinate / grid->chunk[d] * index_step;
        stretch.in_chunk += (uint32_t)(in_chunk * chunk_step);
        run.offset /= extent[d];
        chunk_step *= grid->chunk[d];
        index_step *= grid->chunks[d];
    }
    return stretch;
}

/*
 * A radix sort by chunk. Being stable, it keeps the last of two writes to one point last; and it takes
 * one pass for up to 256 chunks, where qsort() would be most of the time of a point selection.
 */
static bool sort_stretches(struct stretches *stretches, struct failure *failure)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    uint64_t varying = 0;

    for (size_t i = 0; i < stretches->count; i++)
        varying |= stretches->items[i].chunk ^ stretches->items[0].chunk;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        if ((varying >> shift) % DIGITS == 0)
            continue;
        struct stretch *sorted = failure_calloc(failure, stretches->count, sizeof *sorted);
        size_t starts[DIGITS + 1] = {0};
        if (!sorted)
            return false;
        for (size_t i = 0; i < stretches->count; i++)
            starts[(stretches->items[i].chunk >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < stretches->count; i++)
            sorted[starts[(stretches->items[i].chunk >> shift) % DIGITS]++] = stretches->items[i];
        free(stretches->items);
        stretches->items = sorted;
        stretches->capacity = stretches->count;
    }
    return true;
}

static bool add_stretches(const struct grid *grid, const struct stretch *stretches, size_t count,
                          struct pieces *pieces, struct failure *failure)
{
    const size_t bytes = sizeof(struct layout) + count * sizeof(struct run);
    struct layout *in_chunk = arena_allocate(&pieces->arena, bytes, failure);
    struct layout *in_source = arena_allocate(&pieces->arena, bytes, failure);
    if (!in_chunk || !in_source)
        return false;

    *in_chunk = *in_source = (struct layout){0};
    for (size_t i = 0; i < count; i++) {
        layout_append_run(in_chunk, stretches[i].in_chunk, stretches[i].length);
        layout_append_run(in_source, stretches[i].in_source, stretches[i].length);
    }
    struct piece piece = {.chunk = stretches->chunk,
                          .bytes = in_chunk->elements * grid->element_bytes,
                          .in_chunk = in_chunk,
                          .in_source = in_source};
    return pieces_add(pieces, &piece, failure);
}

static bool list_stretches(const struct grid *grid, const struct selection *selection,
                           struct stretches *stretches, struct failure *failure)
{
    size_t hint = 0;
    for (uint64_t position = 0; position < selection->elements;) {
        if (!MEMORY_GROW(&stretches->items, &stretches->capacity, stretches->count + 1, failure))
            return false;
        struct stretch *stretch = &stretches->items[stretches->count++];
        *stretch = stretch_at(grid, selection->extent, layout_span(selection->irregular, position, &hint));
        stretch->in_source = position;
        position += stretch->length;
    }
    return true;
}

static bool cut_irregular(const struct grid *grid, const struct selection *selection, struct pieces *pieces,
                          struct failure *failure)
{
    struct stretches stretches = {0};
    bool cut = list_stretches(grid, selection, &stretches, failure) && sort_stretches(&stretches, failure);

    for (size_t first = 0, end = 0; cut && first < stretches.count; first = end) {
        while (end < stretches.count && stretches.items[end].chunk == stretches.items[first].chunk)
            end++;
        cut = add_stretches(grid, stretches.items + first, end - first, pieces, failure);
    }
    free(stretches.items);
    return cut;
}

bool mapping_cut(const struct grid *grid, const struct selection *selection, struct pieces *pieces,
                 struct failure *failure)
{
    if (selection->elements == 0)
        return true;
    if (selection->dimensions != grid->dimensions)
        return FAILURE(failure, "the file dataspace has %u dimensions, but the dataset has %u",
                       selection->dimensions, grid->dimensions);
    for (unsigned d = 0; d < grid->dimensions; d++)
        if (selection->last[d] >= grid->extent[d])
            return FAILURE(
                failure, "the selection reaches index %" PRIu64 " of dimension %u, whose extent is %" PRIu64,
                selection->last[d], d, grid->extent[d]);
    return selection->irregular ? cut_irregular(grid, selection, pieces, failure)
                                : cut_regular(grid, selection->slabs, pieces, failure);
}
