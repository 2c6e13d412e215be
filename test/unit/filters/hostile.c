/* A damaged chunk fails with a cause, and touches nothing outside its buffers. */
#include "test/unit/filters/fixtures.h"

static const char *const pipelines[] = {
    "deflate:4",
    "shuffle:4 deflate:1",
    "lz4",
    "shuffle:8 lz4:300",
    "fletcher32 shuffle:4 deflate:6",
    "lz4 deflate:2",
    "shuffle:4",
    "fletcher32",
#ifdef HAVE_ZSTD
    "zstd",
    "shuffle:2 zstd:1 lz4",
#endif
};

static bool decodes(const struct pipeline *pipeline, struct pipeline_state *state, const uint8_t *stored,
                    size_t stored_bytes, size_t raw_bytes)
{
    struct buffer in = buffer_copy(stored, stored_bytes), out = buffer_create(raw_bytes);
    struct failure failure = {0};
    bool decoded = pipeline_decode(pipeline, state, 0, in.data, in.bytes, out.data, out.bytes, &failure);

    assert_int_equal(decoded, !failure.failed);
    assert_int_equal(decoded, failure.cause[0] == '\0');
    buffer_destroy(in);
    buffer_destroy(out);
    return decoded;
}

static void a_chunk_that_is_cut_short_or_of_another_size_fails(void **unused)
{
    struct pipeline_state *state = pipeline_state_create();

    (void)unused;
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        struct pipeline pipeline = pipeline_of(DEFLATE_FAST, pipelines[i]);
        struct buffer raw = buffer_of_sample(i, 1000), stored = encoded(&pipeline, state, raw);

        for (size_t bytes = 0; bytes < stored.bytes; bytes++)
            assert_false(decodes(&pipeline, state, stored.data, bytes, raw.bytes));
        assert_false(decodes(&pipeline, state, stored.data, stored.bytes, raw.bytes - 1));
        assert_false(decodes(&pipeline, state, stored.data, stored.bytes, raw.bytes + 1));
        assert_false(decodes(&pipeline, state, stored.data, stored.bytes, 0));
        assert_decodes_to(&pipeline, state, 0, stored, raw);
        buffer_destroy(raw);
        buffer_destroy(stored);
    }
    pipeline_state_destroy(state);
}

static void a_changed_bit_is_harmless_and_a_last_checksum_finds_it(void **unused)
{
    struct pipeline_state *state = pipeline_state_create();

    (void)unused;
    for (int i = 0; i < 300; i++) {
        struct pipeline pipeline = random_pipeline();
        bool checked = i % 2 && pipeline_append(&pipeline, FILTER_FLETCHER32, NULL, 0);
        struct buffer raw = buffer_of_sample(i, 1 + draw(3000)), stored = encoded(&pipeline, state, raw);

        for (int change = 0; change < 20; change++) {
            size_t place = draw(change % 2 ? stored.bytes : smaller(stored.bytes, 16));
            uint8_t bit = 1 << draw(8);

            stored.data[place] ^= bit;
            assert_false(decodes(&pipeline, state, stored.data, stored.bytes, raw.bytes) && checked);
            stored.data[place] ^= bit;
        }
        assert_decodes_to(&pipeline, state, 0, stored, raw);
        buffer_destroy(raw);
        buffer_destroy(stored);
    }
    pipeline_state_destroy(state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_that_is_cut_short_or_of_another_size_fails),
        cmocka_unit_test(a_changed_bit_is_harmless_and_a_last_checksum_finds_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
