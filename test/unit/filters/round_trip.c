/* Any pipeline gives back what went in, within its bound and whatever its state has seen. */
#include "test/unit/filters/fixtures.h"

static struct buffer random_chunk(void)
{
    return buffer_of_sample(draw(1000), draw((size_t)1 << draw(19)));
}

static void any_pipeline_gives_back_its_input(void **unused)
{
    struct pipeline_state *state = pipeline_state_create();

    (void)unused;
    for (int i = 0; i < 1500; i++) {
        struct pipeline pipeline = random_pipeline();
        struct buffer raw = random_chunk(), stored = encoded(&pipeline, state, raw);

        assert_decodes_to(&pipeline, state, 0, stored, raw);
        buffer_destroy(raw);
        buffer_destroy(stored);
    }
    pipeline_state_destroy(state);
}

static void a_used_state_gives_the_same_bytes_as_a_new_one(void **unused)
{
    struct pipeline_state *used = pipeline_state_create();

    (void)unused;
    for (int i = 0; i < 500; i++) {
        struct pipeline_state *fresh = pipeline_state_create();
        struct pipeline pipeline =
            i % 2 ? random_pipeline() : pipeline_of(DEFLATE_FAST, "shuffle:4 deflate:4");
        struct buffer raw = random_chunk();
        struct buffer first = encoded(&pipeline, fresh, raw), second = encoded(&pipeline, used, raw);

        assert_buffers_equal(first, second);
        buffer_destroy(raw);
        buffer_destroy(first);
        buffer_destroy(second);
        pipeline_state_destroy(fresh);
    }
    pipeline_state_destroy(used);
}

static void input_that_is_already_shuffled_gives_the_same_bytes(void **unused)
{
    struct pipeline_state *state = pipeline_state_create();
    const struct pipeline shuffle = pipeline_of(DEFLATE_FAST, "shuffle:4"),
                          both = pipeline_of(DEFLATE_FAST, "shuffle:4 deflate:4");
    struct pipeline deflate = pipeline_of(DEFLATE_FAST, "deflate:4");

    (void)unused;
    deflate.shuffled_bytes = 4;
    for (int i = 0; i < 200; i++) {
        struct buffer raw = random_chunk(), planes = encoded(&shuffle, state, raw);
        struct buffer expected = encoded(&both, state, raw), stored = encoded(&deflate, state, planes);

        assert_buffers_equal(stored, expected);
        assert_true(stored.bytes <= raw.bytes + raw.bytes / 4096 + 12); /* the room that HDF5 gives zlib */
        buffer_destroy(raw);
        buffer_destroy(planes);
        buffer_destroy(expected);
        buffer_destroy(stored);
    }
    pipeline_state_destroy(state);
}

static void padding_is_exact_or_changes_nothing(void **unused)
{
    const char *const pipelines[] = {
        "deflate:0",         "shuffle:4 deflate:4", "deflate:1 fletcher32", "lz4",
#ifdef HAVE_ZSTD
        "zstd:3 fletcher32",
#endif
        "lz4 fletcher32"};
    struct pipeline_state *state = pipeline_state_create();

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(pipelines); i++)
        for (size_t extra_bytes = 1; extra_bytes < 40; extra_bytes++) {
            struct pipeline pipeline = pipeline_of(DEFLATE_FAST, pipelines[i]);
            struct buffer raw = buffer_of_sample(draw(1000), 5000), stored = encoded(&pipeline, state, raw);
            struct buffer padded = buffer_create(stored.bytes + extra_bytes);

            memcpy(padded.data, stored.data, stored.bytes);
            if (pipeline_pad(&pipeline, padded.data, stored.bytes, extra_bytes)) {
                assert_decodes_to(&pipeline, state, 0, padded, raw);
            } else {
                assert_true(extra_bytes < PIPELINE_SURE_PADDING_BYTES);
                assert_memory_equal(padded.data, stored.data, stored.bytes);
            }
            buffer_destroy(raw);
            buffer_destroy(stored);
            buffer_destroy(padded);
        }
    pipeline_state_destroy(state);
}

static void masked_filters_are_skipped(void **unused)
{
    struct pipeline_state *state = pipeline_state_create();

    (void)unused;
    for (int i = 0; i < 500; i++) {
        struct pipeline whole = random_pipeline(), applied = whole;
        uint32_t mask = (uint32_t)draw(UINT32_MAX);

        applied.stage_count = 0;
        for (size_t stage = 0; stage < whole.stage_count; stage++)
            if (!(mask >> stage & 1))
                applied.stages[applied.stage_count++] = whole.stages[stage];

        struct buffer raw = buffer_of_sample(draw(1000), draw(5000)), stored = encoded(&applied, state, raw);
        assert_decodes_to(&whole, state, mask, stored, raw);
        buffer_destroy(raw);
        buffer_destroy(stored);
    }
    pipeline_state_destroy(state);
}

static void filters_that_hdf5_would_refuse_are_refused(void **unused)
{
    struct pipeline pipeline = {.deflate_mode = DEFLATE_FAST, .element_bytes = 4};
    const unsigned zero = 0, ten = 10, szip = 4;

    (void)unused;
    assert_false(pipeline_append(&pipeline, FILTER_SHUFFLE, &zero, 1));
    assert_false(pipeline_append(&pipeline, FILTER_SHUFFLE, NULL, 0));
    assert_false(pipeline_append(&pipeline, FILTER_DEFLATE, &ten, 1));
    assert_false(pipeline_append(&pipeline, FILTER_DEFLATE, NULL, 0));
    assert_false(pipeline_append(&pipeline, szip, NULL, 0));
    for (int i = 0; i < PIPELINE_MAX_STAGES; i++)
        assert_true(pipeline_append(&pipeline, FILTER_FLETCHER32, NULL, 0));
    assert_false(pipeline_append(&pipeline, FILTER_FLETCHER32, NULL, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_pipeline_gives_back_its_input),
        cmocka_unit_test(a_used_state_gives_the_same_bytes_as_a_new_one),
        cmocka_unit_test(input_that_is_already_shuffled_gives_the_same_bytes),
        cmocka_unit_test(padding_is_exact_or_changes_nothing),
        cmocka_unit_test(masked_filters_are_skipped),
        cmocka_unit_test(filters_that_hdf5_would_refuse_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
