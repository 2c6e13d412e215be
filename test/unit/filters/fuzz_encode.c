/*
 * Fuzzes our own deflate and LZ4 encoders: whatever they write must decode to their input. The fuzzer's
 * bytes are a recipe, so that a few of them make a chunk large enough for a survey.
 */
#include "filters/pipeline.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { OPTION_BYTES = 3, STEP_BYTES = 4, MAX_CHUNK_BYTES = 160 * KIB };

/* A step is a kind of data, its length, and a parameter. */
static size_t add_step(uint8_t *chunk, size_t bytes, const uint8_t *step)
{
    size_t end = smaller(bytes + ((size_t)step[1] << step[0] % 8), MAX_CHUNK_BYTES);
    size_t distance = step[2] * 256U + step[3];

    for (; bytes < end; bytes++) {
        uint64_t noise = hash_mix(distance, bytes);
        switch (step[0] / 8 % 4) {
        case 0:
            chunk[bytes] = (uint8_t)(noise % (step[2] + 1U));
            break;
        case 1:
            chunk[bytes] = distance && distance <= bytes ? chunk[bytes - distance] : step[3];
            break;
        case 2:
            chunk[bytes] =
                bytes && (uint8_t)noise < step[2] ? chunk[bytes - 1] : (uint8_t)(noise >> 8 & step[3]);
            break;
        default:
            /* So skewed that Huffman codes reach their greatest length. */
            chunk[bytes] = (uint8_t)(__builtin_ctzll(noise) * 8 + (noise >> 56 & step[3] & 7));
        }
    }
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static uint8_t planes[MAX_CHUNK_BYTES];
    static struct pipeline_state *state;
    size_t bytes = 0, stored_bytes;

    if (!state)
        state = pipeline_state_create();
    if (size < OPTION_BYTES)
        return 0;
    for (size_t i = OPTION_BYTES; i + STEP_BYTES <= size; i += STEP_BYTES)
        bytes = add_step(planes, bytes, data + i);
    if (bytes == 0)
        return 0;

    /* The recipe is for the planes, so they are unshuffled first. */
    struct pipeline pipeline = {.deflate_mode = data[0] % 8 ? DEFLATE_FAST : DEFLATE_SMALL,
                                .element_bytes = data[0] / 8};
    unsigned element_bytes = data[1] % 9 + 1U, level = data[2] % 7;
    struct failure failure = {0};
    uint8_t *raw = malloc(bytes), *back = malloc(bytes);
    bool sound = pipeline_append(&pipeline, FILTER_SHUFFLE, &element_bytes, 1) &&
                 pipeline_decode(&pipeline, state, 0, planes, bytes, raw, bytes, &failure) &&
                 pipeline_append(&pipeline, level ? FILTER_DEFLATE : FILTER_LZ4, &level, 1);

    /* A new state's scratch buffer is exactly as long as the chunk. */
    struct pipeline_state *fresh = pipeline_state_create();
    uint8_t *stored = malloc(pipeline_bound(&pipeline, bytes));
    if (!sound || !pipeline_encode(&pipeline, fresh, raw, bytes, stored, &stored_bytes, &failure) ||
        !pipeline_decode(&pipeline, state, 0, stored, stored_bytes, back, bytes, &failure) ||
        memcmp(raw, back, bytes) != 0)
        abort();
    pipeline_state_destroy(fresh);
    free(raw);
    free(back);
    free(stored);
    return 0;
}
