/* Whatever is known of a chunk is true, and the chunks that were entered or never reached are known. */
#include "aggregation/store/mpio/known_chunks.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 300, STEPS = 60, SIDE = 6 };

static const struct grid grid = {.dimensions = 2};

static void never_lies(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        struct extent truth[SIDE][SIDE] = {0};
        struct known_chunks known = {.since_creation = true};
        const size_t all_room = draw(2) ? SIDE * SIDE : draw(8);
        size_t room = all_room;

        for (uint32_t step = 1; step <= STEPS; step++) {
            const uint64_t corner[] = {draw(SIDE), draw(SIDE)};
            struct extent *chunk = &truth[corner[0]][corner[1]], found;

            if (known_chunks_find(&known, &grid, corner, &found))
                assert_memory_equal(&found, chunk, sizeof found);
            else
                assert_true(chunk->bytes == 0 || all_room < SIDE * SIDE);
            *chunk = (struct extent){100 * step, step, step % 2};
            known_chunks_enter(&known, &grid, corner, chunk, &room);
            known_chunks_forget(&known, known.lost, &room);
        }
        known_chunks_forget(&known, LOST_EVERYTHING, &room);
        assert_int_equal(room, all_room);
        assert_false(known_chunks_find(&known, &grid, (uint64_t[]){SIDE, 0}, &(struct extent){0}));
    }
}

static void appending_needs_no_lookup_and_no_room(void **unused)
{
    struct known_chunks known = {.since_creation = true};
    struct extent extent;

    (void)unused;
    for (uint64_t i = 0; i < SIDE * SIDE; i++) {
        const uint64_t corner[] = {i / SIDE, i % SIDE};

        assert_true(known_chunks_find(&known, &grid, corner, &extent) && extent.bytes == 0);
        known_chunks_enter(&known, &grid, corner, &(struct extent){i, 1, 0}, &(size_t){0});
        known_chunks_forget(&known, known.lost, &(size_t){0});
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(never_lies),
                                       cmocka_unit_test(appending_needs_no_lookup_and_no_room)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
