#include "filters/encoder/greedy.h"

#include "filters/encoder/runs.h"
#include "filters/encoder/vectors.h"

enum { HASHED_BYTES = 4, LOOKAHEAD_BYTES = 8 };

static inline uint16_t *slot_of(struct greedy *greedy, unsigned shift, uint32_t word)
{
    return &greedy->latest[word * (HASH_MULTIPLIER << shift) >> (32 - GREEDY_HASH_BITS)];
}

static inline void insert(struct greedy *greedy, unsigned shift, const uint8_t *in, size_t position)
{
    *slot_of(greedy, shift, load_le32(in + position)) = (uint16_t)position;
}

void greedy_start(struct greedy *greedy, unsigned min_bytes, const uint8_t *in, size_t begin, size_t position)
{
    unsigned shift = 8 * (HASHED_BYTES - min_bytes);

    greedy->shift = shift;
    memset(greedy->latest, 0, sizeof greedy->latest);
#pragma GCC unroll 4
    for (size_t at = position - smaller(position - begin, WINDOW_BYTES); at + HASHED_BYTES <= position; at++)
        insert(greedy, shift, in, at);
}

SPECIALISED void parse_batch(struct greedy *greedy, struct parse *parse)
{
    const uint8_t *in = parse->in;
    size_t position = parse->position, in_bytes = parse->in_bytes;
    size_t end = smaller(parse->end, in_bytes - smaller(in_bytes, LOOKAHEAD_BYTES));
    uint16_t *next = parse->next_token;
    unsigned shift = greedy->shift;

    while (position < end && next < parse->token_limit) {
        uint32_t word = load_le32(in + position);
        uint16_t *slot = slot_of(greedy, shift, word);

        /* However old the entry, this distance stays within the chunk. */
        size_t distance = (uint16_t)(position - *slot);
        *slot = (uint16_t)position;
        uint32_t difference = load_le32(in + position - distance) ^ word;
        if (difference << shift ||
            distance - 1 >= (difference ? greedy->max_triple_distance : WINDOW_BYTES)) {
            *next++ = (uint8_t)word;
            position++;
            continue;
        }

        const uint8_t *at = in + position;
        size_t limit = smaller(MAX_MATCH, in_bytes - position);
        size_t length = common_length(at, at - distance, limit);
        if (word == (word << 8 | word >> 24)) {
            /* A run is far cheaper than a match, so it wins unless the match goes well beyond it. */
            size_t literal_count = at[-1] != at[0];
            size_t run = common_length(at + literal_count, at + literal_count - 1, limit - literal_count);
            if (run + literal_count + 2 >= length) {
                *next = (uint8_t)word;
                next = tokens_put_run(next + literal_count, run, parse->run_style);
                position += literal_count + run;
                if (run + literal_count == MAX_MATCH) {
                    parse->position = position;
                    parse->next_token = next;
                    *parse = runs_continue(*parse);
                    position = parse->position;
                    next = parse->next_token;
                }
                continue;
            }
        }
        next = tokens_put_match(next, length, distance);
        insert(greedy, shift, in, position + 1);
        insert(greedy, shift, in, position + 2);
        position += length;
        if (position < end) {
            insert(greedy, shift, in, position - 2);
            insert(greedy, shift, in, position - 1);
        }
    }
    parse->position = position;
    parse->next_token = next;

    /* It has nothing to do, unless these are the last few bytes of the chunk. */
    runs_parse(parse);
}

#ifdef WITH_AVX2
WITH_AVX2 static void greedy_parse_with_avx2(struct greedy *greedy, struct parse *parse)
{
    parse_batch(greedy, parse);
}
#endif

void greedy_parse(struct greedy *greedy, struct parse *parse)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        greedy_parse_with_avx2(greedy, parse);
        return;
    }
#endif
    parse_batch(greedy, parse);
}
