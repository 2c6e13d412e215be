/*
 * Fuzzes pipeline_decode() and the plugin functions. The input describes a pipeline and a chunk's size.
 * The rest is decoded as it is, and also encoded first and damaged, to get past the headers.
 */
#include "filters/pipeline.h"
#include "filters/plugin.h"
#include "support/numbers.h"

#include <sanitizer/allocator_interface.h>
#include <stdlib.h>
#include <string.h>

enum { DECODE = 0x100, STAGES = 4, PREFIX_BYTES = 2 * STAGES + 6 };

/* Above every codec's own state, and above any intermediate form of a chunk of 64 KiB. */
#define SMALL_BYTES (2 * MIB)

static size_t largest_bytes;

static void note_allocation(const volatile void *memory, size_t bytes)
{
    (void)memory;
    largest_bytes = larger(largest_bytes, bytes);
}

static void ignore_release(const volatile void *memory)
{
    (void)memory;
}

static void require(bool condition)
{
    if (!condition)
        abort();
}

static struct pipeline pipeline_from(const uint8_t *data)
{
    static const unsigned ids[] = {FILTER_DEFLATE, FILTER_SHUFFLE, FILTER_FLETCHER32,
                                   FILTER_LZ4,     FILTER_ZSTD,    0};
    struct pipeline pipeline = {.deflate_mode = DEFLATE_FAST, .element_bytes = 4};

    for (size_t i = 0; i < STAGES; i++) {
        unsigned id = ids[data[2 * i] % COUNT_OF(ids)];
        unsigned value = id == FILTER_LZ4 ? data[2 * i + 1] * 16U : data[2 * i + 1] % 9;
        pipeline_append(&pipeline, id, &value, 1);
    }
    return pipeline;
}

static void decode(const struct pipeline *pipeline, struct pipeline_state *state, uint32_t skip_mask,
                   const uint8_t *stored, size_t stored_bytes, size_t raw_bytes)
{
    struct failure failure = {0};
    uint8_t *raw = malloc(raw_bytes);

    largest_bytes = 0;
    bool decoded =
        pipeline_decode(pipeline, state, skip_mask, stored, stored_bytes, raw, raw_bytes, &failure);
    require(decoded != failure.failed && largest_bytes <= SMALL_BYTES);
    free(raw);
}

/* `max_ratio` is the most that the format can make of a byte, times the decoder's step of growth. */
static void decode_with_plugin(size_t (*filter)(unsigned, size_t, const unsigned[], size_t, size_t *,
                                                void **),
                               size_t max_ratio, const uint8_t *stored, size_t bytes)
{
    size_t buffer_bytes = bytes;
    void *buffer = memcpy(malloc(bytes), stored, bytes);

    largest_bytes = 0;
    size_t valid_bytes = filter(DECODE, 0, NULL, bytes, &buffer_bytes, &buffer);
    require(valid_bytes <= buffer_bytes);
    require(largest_bytes <= SMALL_BYTES + (valid_bytes ? valid_bytes : bytes * max_ratio));
    free(buffer);
}

static void decode_every_way(const struct pipeline *pipeline, struct pipeline_state *state,
                             uint32_t skip_mask, const uint8_t *stored, size_t stored_bytes, size_t raw_bytes)
{
    decode(pipeline, state, skip_mask, stored, stored_bytes, raw_bytes);
    decode_with_plugin(plugin_lz4, 255, stored, stored_bytes);
#ifdef HAVE_ZSTD
    decode_with_plugin(plugin_zstd, 32768 * 8, stored, stored_bytes);
#endif
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static struct pipeline_state *state;

    if (!state) {
        __sanitizer_install_malloc_and_free_hooks(note_allocation, ignore_release);
        state = pipeline_state_create();
    }
    if (bytes <= PREFIX_BYTES)
        return 0;

    const uint8_t *options = data + 2 * STAGES, *body = data + PREFIX_BYTES;
    struct pipeline pipeline = pipeline_from(data);
    size_t body_bytes = bytes - PREFIX_BYTES, stored_bytes;
    uint8_t *stored = malloc(pipeline_bound(&pipeline, body_bytes));
    struct failure failure = {0};

    decode_every_way(&pipeline, state, options[0], body, body_bytes, options[1] * 256U + options[2]);
    require(pipeline_encode(&pipeline, state, body, body_bytes, stored, &stored_bytes, &failure));
    stored[(options[3] * 256U + options[4]) % stored_bytes] ^= options[5];
    decode_every_way(&pipeline, state, 0, stored, stored_bytes, body_bytes);
    free(stored);
    return 0;
}
