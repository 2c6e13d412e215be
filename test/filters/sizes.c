/* Against zlib at the level asked, fast is at most 3% larger and small at most 0.5%, on every sample. */
#include "test/filters/fixtures.h"
#include "test/filters/samples.h"

#include <stdio.h>
#include <string.h>

static size_t stored_bytes(enum deflate_mode mode, const char *filters, struct buffer array,
                           size_t chunk_bytes)
{
    struct pipeline pipeline = pipeline_of(mode, filters);
    struct pipeline_state *state = pipeline_state_create();
    struct buffer room = buffer_create(pipeline_bound(&pipeline, chunk_bytes));
    struct failure failure = {0};
    size_t total = 0, bytes = 0;

    for (size_t done = 0; done < array.bytes; done += chunk_bytes, total += bytes)
        assert_true(
            pipeline_encode(&pipeline, state, array.data + done, chunk_bytes, room.data, &bytes, &failure));
    buffer_destroy(room);
    pipeline_state_destroy(state);
    return total;
}

/* Gives the number of broken promises, and prints each. */
static int check(const struct sample *sample, struct buffer array, size_t chunk_bytes, bool shuffle,
                 int level)
{
    char filters[64];
    int broken = 0;

    snprintf(filters, sizeof filters, "shuffle:%u deflate:%d", shuffle ? sample->element_bytes : 1, level);
    size_t zlib_bytes = stored_bytes(DEFLATE_ZLIB, filters, array, chunk_bytes);
    for (enum deflate_mode mode = DEFLATE_FAST; mode <= DEFLATE_SMALL; mode++) {
        size_t bytes = stored_bytes(mode, filters, array, chunk_bytes);
        size_t per_mille = mode == DEFLATE_FAST && level <= 6 ? 30 : 5;

        if (bytes > zlib_bytes + divide_up(zlib_bytes * per_mille, 1000)) {
            print_error("%s, chunks of %zu, %s, %s: %zu bytes against zlib's %zu\n", sample->name,
                        chunk_bytes, filters, mode == DEFLATE_FAST ? "fast" : "small", bytes, zlib_bytes);
            broken++;
        }
    }
    return broken;
}

static void check_samples(size_t chunk_bytes, size_t chunk_count, const char *levels)
{
    int broken = 0;

    for (size_t i = 0; i < sample_count; i++) {
        struct buffer array = buffer_of_sample(i, chunk_bytes * chunk_count);

        for (const char *level = levels; *level; level++)
            for (int shuffle = 0; shuffle <= 1; shuffle++)
                broken += check(&samples[i], array, chunk_bytes, shuffle, *level - '0');
        buffer_destroy(array);
    }
    assert_int_equal(broken, 0);
}

static void tiny_chunks(void **unused)
{
    (void)unused;
    check_samples(128, 48, "1469");
}

static void small_chunks(void **unused)
{
    (void)unused;
    check_samples(KIB, 32, "134");
    check_samples(4 * KIB, 6, "12345679");
}

static void chunks_with_short_planes(void **unused)
{
    (void)unused;
    check_samples(72000, 1, "12356");
}

static void large_chunks(void **unused)
{
    (void)unused;
    check_samples(600000, 1, "4");
    check_samples(MIB, 1, "3");
}

/* Where in its period a chunk starts decides whether a hasty search finds the period. */
static void periodic_chunks_at_hasty_levels(void **unused)
{
    int broken = 0;

    (void)unused;
    for (size_t i = 0; i < sample_count; i++) {
        if (!strstr(samples[i].name, "period"))
            continue;
        struct buffer array = buffer_create(MIB);
        for (uint64_t first = 0; first < 3000; first += 1000) {
            sample_fill(&samples[i], first, array.data, array.bytes);
            for (int level = 1; level <= 3; level++)
                broken += check(&samples[i], array, MIB, false, level) +
                          check(&samples[i], array, MIB, true, level);
        }
        buffer_destroy(array);
    }
    assert_int_equal(broken, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_chunks),
        cmocka_unit_test(small_chunks),
        cmocka_unit_test(chunks_with_short_planes),
        cmocka_unit_test(large_chunks),
        cmocka_unit_test(periodic_chunks_at_hasty_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
