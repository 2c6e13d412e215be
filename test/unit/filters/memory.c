/*
 * Any allocation may fail cleanly, none is made for a chunk like the last, and no header can ask for a
 * large one. The linker sends our calls of malloc() and calloc() here, and we hand ours to the libraries.
 */
#include "filters/plugin.h"
#include "test/unit/filters/fixtures.h"

enum { DECODE = 0x100, CHUNK_BYTES = 40000 };

static size_t call_count, failing_call, largest_bytes;

static bool refuses(size_t bytes)
{
    largest_bytes = larger(largest_bytes, bytes);
    return ++call_count == failing_call;
}

void *real_malloc(size_t bytes) __asm__("__real_malloc");
void *real_calloc(size_t count, size_t item_bytes) __asm__("__real_calloc");
void *watched_malloc(size_t bytes) __asm__("__wrap_malloc");
void *watched_calloc(size_t count, size_t item_bytes) __asm__("__wrap_calloc");

void *watched_malloc(size_t bytes)
{
    return refuses(bytes) ? NULL : real_malloc(bytes);
}

void *watched_calloc(size_t count, size_t item_bytes)
{
    return refuses(count * item_bytes) ? NULL : real_calloc(count, item_bytes);
}

static void watch(size_t call_to_fail)
{
    call_count = largest_bytes = 0;
    failing_call = call_to_fail;
}

static bool round_trip(const struct pipeline *pipeline, struct pipeline_state *state, struct buffer raw)
{
    struct buffer room = buffer_create(pipeline_bound(pipeline, raw.bytes)), back = buffer_create(raw.bytes);
    struct failure failure = {0};
    size_t bytes;
    bool done = pipeline_encode(pipeline, state, raw.data, raw.bytes, room.data, &bytes, &failure) &&
                pipeline_decode(pipeline, state, 0, room.data, bytes, back.data, back.bytes, &failure);

    if (done)
        assert_buffers_equal(back, raw);
    else
        assert_non_null(strstr(failure.cause, "memory"));
    buffer_destroy(room);
    buffer_destroy(back);
    return done;
}

static void a_failed_allocation_leaves_the_state_usable(void **unused)
{
    (void)unused;
    for (int i = 0; i < 40; i++) {
        struct pipeline pipeline = random_pipeline();
        struct buffer raw = buffer_of_sample(i, 3000);

        for (size_t call = 1, done = false; !done; call++) {
            watch(0);
            struct pipeline_state *state = pipeline_state_create();

            watch(call);
            done = round_trip(&pipeline, state, raw);
            assert_int_equal(done, call_count < call);
            watch(0);
            assert_true(round_trip(&pipeline, state, raw));
            pipeline_state_destroy(state);
        }
        buffer_destroy(raw);
    }
}

static void later_chunks_allocate_nothing(void **unused)
{
    (void)unused;
    for (int i = 0; i < 8; i++) {
        const char *filters[] = {"shuffle:4 deflate:4", "fletcher32 shuffle:8 lz4"};
        struct pipeline pipeline = pipeline_of((enum deflate_mode)(i % 3), filters[i % 2]);
        struct pipeline_state *state = pipeline_state_create();

        for (size_t chunk = 0; chunk < 6; chunk++) {
            struct buffer raw = buffer_of_sample(draw(1000), CHUNK_BYTES);
            watch(0);
            assert_true(round_trip(&pipeline, state, raw));
            assert_int_equal(call_count > 0, chunk == 0);
            buffer_destroy(raw);
        }
        pipeline_state_destroy(state);
    }
}

typedef size_t plugin(unsigned, size_t, const unsigned[], size_t, size_t *, void **);

/* Whichever allocation fails, the caller keeps its buffer. Gives the size of the result. */
static size_t run_plugin(plugin *filter, unsigned flags, void **buffer, size_t bytes)
{
    for (size_t call = 1;; call++) {
        size_t buffer_bytes = bytes;
        void *before = *buffer;

        watch(call);
        size_t valid_bytes = filter(flags, 0, NULL, bytes, &buffer_bytes, buffer);
        failing_call = 0;
        assert_int_equal(valid_bytes > 0, call_count < call);
        assert_true(valid_bytes <= buffer_bytes);
        if (valid_bytes)
            return valid_bytes;
        assert_ptr_equal(*buffer, before);
    }
}

static void check_plugin(plugin *filter, const char *name)
{
    struct pipeline pipeline = pipeline_of(DEFLATE_FAST, name);
    struct pipeline_state *state = pipeline_state_create();

    /* The zeros shrink by far more than a decoder's first guess. */
    for (int zeros = 0; zeros <= 1; zeros++) {
        struct buffer raw = zeros ? buffer_create(9 * MIB) : buffer_of_sample(0, CHUNK_BYTES);
        void *buffer = malloc(raw.bytes);

        memcpy(buffer, raw.data, raw.bytes);
        size_t bytes = run_plugin(filter, 0, &buffer, raw.bytes);
        assert_decodes_to(&pipeline, state, 0, (struct buffer){buffer, bytes}, raw);
        bytes = run_plugin(filter, DECODE, &buffer, bytes);
        assert_buffers_equal((struct buffer){buffer, bytes}, raw);
        free(buffer);
        buffer_destroy(raw);
    }
    pipeline_state_destroy(state);
}

static void check_hostile_header(plugin *filter, const char *name, const char *chunk, size_t bytes)
{
    struct pipeline pipeline = pipeline_of(DEFLATE_FAST, name);
    struct pipeline_state *state = pipeline_state_create();
    struct failure failure = {0};
    uint8_t raw[100];
    void *buffer = malloc(bytes);

    memcpy(buffer, chunk, bytes);
    watch(0);
    assert_false(pipeline_decode(&pipeline, state, 0, buffer, bytes, raw, sizeof raw, &failure));
    assert_int_equal(filter(DECODE, 0, NULL, bytes, &bytes, &buffer), 0);
    assert_in_range(largest_bytes, 0, MIB);
    free(buffer);
    pipeline_state_destroy(state);
}

/* Each header claims 2 GiB for one byte of content. */
static void the_plugins_allocate_by_content(void **unused)
{
    (void)unused;
    check_plugin(plugin_lz4, "lz4");
    check_hostile_header(plugin_lz4, "shuffle:4 lz4", "\0\0\0\0\x80\0\0\0\x40\0\0\0\0\0\0\2\x10x", 18);
#ifdef HAVE_ZSTD
    check_plugin(plugin_zstd, "zstd");
    check_hostile_header(plugin_zstd, "shuffle:4 zstd", "\x28\xb5\x2f\xfd\xa0\0\0\0\x80\x09\0\0x", 13);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_allocation_leaves_the_state_usable),
        cmocka_unit_test(later_chunks_allocate_nothing),
        cmocka_unit_test(the_plugins_allocate_by_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
