/* The hash table behaves as an array with a slot for every key. */
#include "support/map.h"
#include "test/unit/fixtures.h"

enum { TRIALS = 200, STEPS = 2000, MAX_KEYS = 300 };

static void release(void *present)
{
    assert_true(*(bool *)present);
    *(bool *)present = false;
}

static void step(struct map *map, uint64_t key, bool *present)
{
    struct failure failure = {0};

    assert_ptr_equal(map_get(map, key), *present ? present : NULL);
    if (draw(2)) {
        assert_ptr_equal(map_remove(map, key), *present ? present : NULL);
        *present = false;
    } else if (!*present) {
        assert_true(map_add(map, key, present, &failure));
        *present = true;
    }
}

static void agrees_with_an_array(void **unused)
{
    struct map map = {0};

    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const uint64_t keys = draw_between(1, draw(2) ? 16 : MAX_KEYS);
        const uint64_t spacing = draw(UINT64_MAX) | 1;
        bool present[MAX_KEYS] = {0};
        size_t count = 0;

        for (int i = 0; i < STEPS; i++) {
            uint64_t key = draw(keys);
            step(&map, key * spacing, &present[key]);
        }
        for (size_t key = 0; key < keys; key++)
            count += present[key];
        assert_int_equal(map.count, count);
        map_free(&map, release);
        assert_null(memchr(present, true, sizeof present));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_an_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
