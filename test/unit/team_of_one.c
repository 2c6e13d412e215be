/* A write runs over any chunk store, and for a team of one it calls neither MPI nor HDF5: here there is none.
 */
#include "aggregation/geometry/mapping.h"
#include "aggregation/store/store.h"
#include "aggregation/write/write.h"
#include "test/unit/fixtures.h"

#include <string.h>

enum { CHUNK = 100, CHUNKS = 5, LENGTH = CHUNK * CHUNKS, CHECKSUM_BYTES = 4, WRITES = 50 };

static unsigned char stored_chunks[CHUNKS][CHUNK + CHECKSUM_BYTES];
static uint32_t stored_bytes[CHUNKS];
static int version;

static const struct schedule *schedule_of(const struct placing *placing)
{
    return (const struct schedule *)placing;
}

static struct placing *begin(const struct dataset *dataset, struct schedule *schedule,
                             struct failure *failure)
{
    return team_agree(&dataset->file->team, failure) ? (struct placing *)schedule : NULL;
}

static void find(struct placing *placing, struct failure *failure)
{
    struct placement *placements = schedule_of(placing)->placements;

    assert_false(failure->failed);
    for (size_t i = 0; i < schedule_of(placing)->chunk_count; i++)
        placements[i].old.bytes = stored_bytes[placements[i].chunk];
}

static bool place(struct placing *placing, size_t round, struct failure *failure)
{
    return round < schedule_of(placing)->rounds && !failure->failed;
}

static void keep(struct placing *placing, size_t round, const unsigned char *stored, struct failure *failure)
{
    const struct placements own = schedule_part(schedule_of(placing), 0, round);

    assert_false(failure->failed);
    for (const struct placement *placement = own.items; placement < own.items + own.count; placement++)
        memcpy(stored_chunks[placement->chunk], stored + placement->stored_offset,
               stored_bytes[placement->chunk] = placement->fresh.bytes);
}

static bool end(struct placing *placing)
{
    return placing;
}

static bool recall(const struct dataset *dataset, uint64_t chunk, const struct extent *extent, void *out,
                   struct failure *failure)
{
    return dataset && !failure->failed && memcpy(out, stored_chunks[chunk], extent->bytes);
}

static bool check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure)
{
    return bytes == dataset->grid.chunk_bytes + CHECKSUM_BYTES ||
           FAILURE(failure, "a chunk has the wrong size");
}

static void after_write(const struct dataset *dataset, bool wrote, struct failure *failure)
{
    assert_true(dataset && wrote && !failure->failed);
}

static bool read_version(struct source *source, const struct piece *piece, uint64_t position, void *out,
                         size_t bytes, struct failure *failure)
{
    return source && position + bytes <= piece->bytes && !failure->failed && memset(out, version, bytes);
}

static void writes_reach_the_store(void **unused)
{
    static struct engine engine;
    struct store store = {.read = recall,
                          .check_size = check_size,
                          .begin = begin,
                          .find = find,
                          .place = place,
                          .write = keep,
                          .end = end,
                          .after_write = after_write};
    struct file file = {.engine = &engine, .team.size = 1, .store = &store};
    struct dataset dataset = {.file = &file,
                              .tally = &(struct tally){0},
                              .pipeline.element_bytes = 1,
                              .grid = {1, 1, CHUNK, CHUNK, {CHUNK}, {LENGTH}, {LENGTH}, {CHUNKS}}};
    unsigned char model[LENGTH] = {0};

    (void)unused;
    settings_defaults(&file.settings);
    assert_true(pipeline_append(&dataset.pipeline, FILTER_FLETCHER32, NULL, 0));
    for (version = 1; version <= WRITES; version++) {
        const uint64_t start = draw(LENGTH), length = draw_between(1, LENGTH - start);
        const struct selection selection = {
            length, 1, {LENGTH}, {start + length - 1}, NULL, {{start, length, 1, length}}};
        struct failure failure = {0};
        struct pieces pieces = {0};

        file.settings.buffer_bytes = draw(2) ? 1 : 1 << 20;
        assert_true(mapping_cut(&dataset.grid, &selection, &pieces, &failure));
        assert_true(
            write_pieces(&dataset, &pieces, &(struct source){.read = read_version}, H5P_DEFAULT, &failure));
        pieces_free(&pieces);
        memset(model + start, version, length);
        for (size_t chunk = 0; chunk < CHUNKS; chunk++)
            assert_memory_equal(stored_chunks[chunk], model + chunk * CHUNK, CHUNK);
    }
    engine_release(&engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(writes_reach_the_store)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
