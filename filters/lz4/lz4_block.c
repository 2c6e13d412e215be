#include "filters/lz4/lz4_block.h"

#include "filters/deflate/encoder/survey.h"
#include "filters/deflate/encoder/vectors.h"
#include "filters/libraries.h"

#include <stdalign.h>
#include <stdlib.h>

/* A sequence is a byte of two counts, the literals, a distance of two bytes, and so a match. */
enum { LZ4_MIN_MATCH = 4, COUNT_BITS = 4, FULL_COUNT = 15, DISTANCE_BYTES = 2 };

enum { SPAN_BYTES = 64 };

struct lz4_block_state {
    struct survey survey;
    struct region region;
    alignas(max_align_t) uint8_t library_state[];
};

/* The input from `literals` on is yet to be written. */
struct writer {
    const uint8_t *literals;
    uint8_t *next, *end;
};

struct lz4_block_state *lz4_block_state_create(void)
{
    return malloc(sizeof(struct lz4_block_state) + (size_t)libraries_lz4()->sizeofState());
}

/* The most that a sequence takes. */
static size_t sequence_bytes(size_t literal_count, size_t match_bytes)
{
    return 3 + literal_count + (literal_count + match_bytes) / UINT8_MAX + DISTANCE_BYTES;
}

/* What a full count leaves over follows in bytes, up to one that is not full itself. */
static inline uint8_t *put_rest(uint8_t *next, size_t count)
{
    if (count < FULL_COUNT)
        return next;
    for (count -= FULL_COUNT; count >= UINT8_MAX; count -= UINT8_MAX)
        *next++ = UINT8_MAX;
    *next = (uint8_t)count;
    return next + 1;
}

static inline void put_literals(struct writer *writer, size_t count, size_t match_count)
{
    *writer->next = (uint8_t)(smaller(count, FULL_COUNT) << COUNT_BITS | smaller(match_count, FULL_COUNT));
    writer->next = put_rest(writer->next + 1, count);
    memcpy(writer->next, writer->literals, count);
    writer->next += count;
}

/* Writes the runs between `at` and `end`, as far as there is room. The byte before `at` can be read. */
static void put_runs(struct writer *writer, const uint8_t *at, const uint8_t *end)
{
    while (end - at >= SPAN_BYTES) {
        uint64_t repeats = equal_bits_64(false, at, at - 1), pairs = repeats & repeats >> 1,
                 quads = pairs & pairs >> 2;
        if (!quads) {
            at += SPAN_BYTES - (LZ4_MIN_MATCH - 1);
            continue;
        }

        at += __builtin_ctzll(quads);
        size_t count = (size_t)(at - writer->literals),
               length = common_length(false, at, at - 1, (size_t)(end - at));
        if (sequence_bytes(count, length) > (size_t)(writer->end - writer->next))
            return;
        put_literals(writer, count, length - LZ4_MIN_MATCH);
        writer->next[0] = 1;
        writer->next[1] = 0;
        writer->next = put_rest(writer->next + DISTANCE_BYTES, length - LZ4_MIN_MATCH);
        writer->literals = at += length;
    }
}

/* Whether a search would gain less than about 3%. LZ4 gains little from a match unless it is long. */
static bool runs_suffice(const struct findings *found)
{
    return found->copied_bytes + found->short_repeat_bytes * 2 / 3 + found->weight / 8 <=
           found->least_out_bytes / 32;
}

/* Gives where the library must go on. It always has the last plane, since a block must end in literals. */
static size_t put_leading_planes(struct lz4_block_state *state, const uint8_t *in, size_t bytes,
                                 size_t plane_count, struct writer *writer)
{
    size_t plane_bytes = bytes / plane_count, done = 0;

    if (plane_count == 1 || plane_bytes < MIN_REGION_BYTES)
        return 0;
    survey_start(&state->survey, 1, false);
    while (done < (plane_count - 1) * plane_bytes) {
        survey_region(&state->survey, in, bytes, done, round_up(done + 1, plane_bytes), &state->region);
        if (!runs_suffice(&state->region.total))
            break;
        put_runs(writer, in + larger(done, 1), in + state->region.end);
        done = state->region.end;
    }
    return done;
}

/* Moves up the library's block, which lies ahead, and joins its first literals to the `count` that wait. */
static void splice(struct writer *writer, size_t count, const uint8_t *block, size_t block_bytes)
{
    const uint8_t *next = block + 1;
    size_t own_count = *block >> COUNT_BITS, match_count = *block & FULL_COUNT;

    if (own_count == FULL_COUNT) {
        do
            own_count += *next;
        while (*next++ == UINT8_MAX);
    }
    next += own_count;

    size_t rest_bytes = block_bytes - (size_t)(next - block);
    put_literals(writer, count + own_count, match_count);
    memmove(writer->next, next, rest_bytes);
    writer->next += rest_bytes;
}

static size_t call_library(struct lz4_block_state *state, const uint8_t *in, size_t bytes, uint8_t *out,
                           size_t room_bytes)
{
    return (size_t)libraries_lz4()->compress_fast_extState(state->library_state, (const char *)in,
                                                           (char *)out, (int)bytes, (int)room_bytes, 1);
}

size_t lz4_block_encode(struct lz4_block_state *state, const uint8_t *in, size_t bytes, size_t plane_count,
                        uint8_t *out)
{
    struct writer writer = {in, out, out + bytes - 1};
    size_t done = put_leading_planes(state, in, bytes, plane_count, &writer);

    if (done == 0)
        return call_library(state, in, bytes, out, bytes - 1);

    size_t count = (size_t)(in + done - writer.literals), gap_bytes = sequence_bytes(count, 0);
    size_t room_bytes = (size_t)(writer.end - writer.next);
    if (gap_bytes >= room_bytes)
        return 0;

    uint8_t *block = writer.next + gap_bytes;
    size_t block_bytes = call_library(state, in + done, bytes - done, block, room_bytes - gap_bytes);
    if (block_bytes == 0)
        return 0;
    splice(&writer, count, block, block_bytes);
    return (size_t)(writer.next - out);
}
