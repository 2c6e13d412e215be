#include "test/unit/patterns.h"

#include "aggregation/geometry/mapping.h"
#include "test/unit/fixtures.h"

enum { DIMENSIONS = 3, CHUNK_SIDE = 64 };

const struct pattern patterns[] = {
    {"whole", {256, 256, 256}, 1, false}, {"unaligned", {250, 250, 250}, 1, false},
    {"small", {175, 175, 175}, 1, false}, {"split", {1024, 512, 32}, 1, false},
    {"uneven", {256, 256, 256}, 1, true}, {"gathered", {1024, 512, 512}, 16, false},
};
const size_t pattern_count = COUNT_OF(patterns);

static uint64_t block_start(const struct pattern *pattern, unsigned d, uint64_t place)
{
    const bool early = pattern->uneven && d == 0 && place % 2 == 1;
    return place * pattern->block[d] - (early ? pattern->block[d] / 2 : 0);
}

static void add_writer(struct write *write, size_t *capacity, const struct pattern *pattern,
                       const struct grid *grid, const uint64_t *place, int rank)
{
    struct selection selection = {.elements = 1, .dimensions = DIMENSIONS};
    struct pieces pieces = {0};
    struct failure failure = {0};

    for (unsigned d = 0; d < DIMENSIONS; d++) {
        const uint64_t start = block_start(pattern, d, place[d]);
        const uint64_t length = block_start(pattern, d, place[d] + 1) - start;
        selection.slabs[d] = (struct slab){.start = start, .stride = length, .count = 1, .block = length};
        selection.last[d] = start + length - 1;
        selection.elements *= length;
    }
    assert_true(mapping_cut(grid, &selection, &pieces, &failure));
    assert_true(MEMORY_GROW(&write->parts, capacity, write->part_count + pieces.count, &failure));
    for (size_t i = 0; write->parts && i < pieces.count; i++) {
        const struct piece *piece = &pieces.items[i];
        write->parts[write->part_count++] = (struct part){piece->chunk, (uint32_t)piece->bytes, rank};
        write->bytes += piece->bytes;
    }
    pieces_free(&pieces);
}

struct write pattern_write(const struct pattern *pattern, int ranks)
{
    struct grid grid = {.dimensions = DIMENSIONS,
                        .element_bytes = sizeof(float),
                        .chunk = {CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE}};
    uint64_t writers[DIMENSIONS] = {1, 1, 1};
    uint64_t extent[DIMENSIONS];

    for (int rest = ranks / pattern->ranks_per_writer, d = 0; rest > 1; rest /= 2, d++)
        writers[d % DIMENSIONS] *= 2;
    for (unsigned d = 0; d < DIMENSIONS; d++)
        extent[d] = block_start(pattern, d, writers[d]);
    assert_true(grid_set_extent(&grid, extent));

    struct write write = {.ranks = ranks, .chunks = grid.chunks[0] * grid.chunks[1] * grid.chunks[2]};
    uint64_t place[DIMENSIONS] = {0};
    size_t capacity = 0;
    int rank = 0;
    do {
        add_writer(&write, &capacity, pattern, &grid, place, rank);
        rank += pattern->ranks_per_writer;
    } while (grid_advance(DIMENSIONS, place, NULL, writers));
    return write;
}
