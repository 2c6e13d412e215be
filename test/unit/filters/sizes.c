/* Against zlib at the level asked, fast is at most 3% larger and small 0.5%, plus 0.1% of the raw size. */
#include "test/unit/filters/fixtures.h"
#include "test/unit/filters/samples.h"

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
        size_t per_mille = mode == DEFLATE_FAST ? 30 : 5;

        if (bytes > zlib_bytes + divide_up(zlib_bytes * per_mille + array.bytes, 1000)) {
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

static void chunks_in_slices(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < sample_count; i += 3) {
        struct buffer array = buffer_of_sample(i, 3 * MIB + 5);

        assert_int_equal(check(&samples[i], array, array.bytes, true, 4), 0);
        buffer_destroy(array);
    }
}

static void check_stretch(const char *name, uint64_t first, size_t chunk_bytes, int level)
{
    struct buffer array = buffer_create(chunk_bytes);
    const struct sample *sample = samples;

    while (strcmp(sample->name, name) != 0)
        sample++;
    sample_fill(sample, first, array.data, array.bytes);
    assert_int_equal(check(sample, array, chunk_bytes, true, level), 0);
    buffer_destroy(array);
}

static void a_period_near_the_end_of_zlibs_reach(void **unused)
{
    (void)unused;
    check_stretch("a long period", 0, MIB, 3);
}

static void many_short_repeats_in_a_noisy_plane(void **unused)
{
    (void)unused;
    check_stretch("terrain", 104729, MIB, 4);
    check_stretch("terrain", 837832, MIB, 4);
    check_stretch("terrain", 209458, 256 * KIB, 1);
}

static void class_maps_and_zoomed_images(void **unused)
{
    enum { COUNT = 64 * KIB };
    const struct sample map = {.name = "a class map", .element_bytes = 4},
                        image = {.name = "a zoomed image", .element_bytes = 2};
    struct buffer classes = buffer_create(COUNT * sizeof(float)), pixels = buffer_create(COUNT * 2);

    (void)unused;
    for (size_t i = 0, value = 0; i < COUNT; i++) {
        const uint16_t pixel = (uint16_t)(100 + hash_mix(i / 1024, i % 512 / 2) % 60);
        value = draw(60) ? value : draw(12);
        memcpy(classes.data + i * sizeof(float), &(float){(float)value}, sizeof(float));
        memcpy(pixels.data + i * sizeof pixel, &pixel, sizeof pixel);
    }
    for (size_t chunk_bytes = 8 * KIB; chunk_bytes <= 128 * KIB; chunk_bytes *= 16)
        assert_int_equal(
            check(&map, classes, chunk_bytes, false, 4) + check(&image, pixels, chunk_bytes, false, 4), 0);
    buffer_destroy(classes);
    buffer_destroy(pixels);
}

/* Every second row copies the one before, and a chunk has a power of two of them. */
static void doubled_rows(void **unused)
{
    const struct sample image = {.name = "doubled rows", .element_bytes = 2};
    struct buffer pixels = buffer_create(256 * KIB);

    (void)unused;
    for (size_t width = 256; width <= 2048; width *= 2) {
        for (size_t i = 0; i < pixels.bytes / 2; i++) {
            const uint16_t pixel = (uint16_t)(1000 + hash_mix(i / width / 2, i % width / 4) % 3000);
            memcpy(pixels.data + i * sizeof pixel, &pixel, sizeof pixel);
        }
        assert_int_equal(
            check(&image, pixels, 16 * KIB, false, 4) + check(&image, pixels, 32 * KIB, false, 4), 0);
    }
    buffer_destroy(pixels);
}

static void masks_of_two_even_values(void **unused)
{
    const struct sample sample = {.name = "a mask", .element_bytes = 1};
    struct buffer mask = buffer_create(64 * KIB);

    (void)unused;
    for (size_t i = 0; i < mask.bytes; i++)
        mask.data[i] = (uint8_t)draw(2);
    assert_int_equal(check(&sample, mask, mask.bytes, false, 6), 0);
    buffer_destroy(mask);
}

/* A row's second half mirrors its first, so an excerpt may see no repeat at all. */
static void mirrored_rows(void **unused)
{
    const struct sample sample = {.name = "mirrored rows", .element_bytes = 4};
    struct buffer rows = buffer_create(64 * KIB);

    (void)unused;
    for (size_t width = 500; width <= 2500; width += 100) {
        for (size_t i = 0; i < rows.bytes / 4; i++) {
            const uint32_t value =
                (uint32_t)hash_mix(i / width + width, smaller(i % width, width - 1 - i % width));
            memcpy(rows.data + 4 * i, &value, sizeof value);
        }
        assert_int_equal(check(&sample, rows, rows.bytes, false, 4), 0);
    }
    buffer_destroy(rows);
}

static void rare_flags_at_level_9(void **unused)
{
    const struct sample sample = {.name = "rare flags", .element_bytes = 1};
    struct buffer flags = buffer_create(32 * KIB);

    (void)unused;
    for (size_t i = 0; i < flags.bytes; i++)
        flags.data[i] = draw(33) == 0;
    assert_int_equal(check(&sample, flags, 8 * KIB, false, 9), 0);
    buffer_destroy(flags);
}

static void two_chunks_fit_a_block_of_hdf5s_if_zlibs_do(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < 60 * sample_count; i++) {
        struct buffer chunk = buffer_of_sample(i, 1024 + 8 * draw(300));

        if (stored_bytes(DEFLATE_ZLIB, "deflate:4", chunk, chunk.bytes) <= KIB)
            assert_in_range(stored_bytes(DEFLATE_FAST, "deflate:4", chunk, chunk.bytes), 0, KIB);
        buffer_destroy(chunk);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiny_chunks),
        cmocka_unit_test(small_chunks),
        cmocka_unit_test(chunks_with_short_planes),
        cmocka_unit_test(large_chunks),
        cmocka_unit_test(chunks_in_slices),
        cmocka_unit_test(a_period_near_the_end_of_zlibs_reach),
        cmocka_unit_test(many_short_repeats_in_a_noisy_plane),
        cmocka_unit_test(class_maps_and_zoomed_images),
        cmocka_unit_test(doubled_rows),
        cmocka_unit_test(masks_of_two_even_values),
        cmocka_unit_test(mirrored_rows),
        cmocka_unit_test(rare_flags_at_level_9),
        cmocka_unit_test(two_chunks_fit_a_block_of_hdf5s_if_zlibs_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
