#include "filters/deflate/encoder/greedy.h"

#include "filters/deflate/encoder/runs.h"
#include "filters/deflate/encoder/vectors.h"

enum { HASHED_BYTES = 4, LOOKAHEAD_BYTES = 8 };

/* The tables, with their settings in registers. */
struct finder {
    struct greedy *greedy;
    const uint8_t *in;
    unsigned quad_shift;
    bool with_triples;
};

/* How far back the same hashes were last seen. However old an entry, its distance stays within the chunk. */
struct sightings {
    size_t quad, triple;
};

static inline struct finder finder_of(struct greedy *greedy, const uint8_t *in, bool with_triples)
{
    return (struct finder){greedy, in, 32 - GREEDY_QUAD_BITS + greedy->unused_bits, with_triples};
}

SPECIALISED struct sightings insert(struct finder finder, size_t position)
{
    uint32_t product = load_le32(finder.in + position) * HASH_MULTIPLIER;
    uint16_t *quad = &finder.greedy->quads[product >> finder.quad_shift];
    struct sightings seen = {.quad = (uint16_t)(position - *quad)};

    *quad = (uint16_t)position;
    if (finder.with_triples) {
        /* The low 24 bits of the product depend on the first three bytes alone. */
        uint16_t *triple =
            &finder.greedy
                 ->triples[product << 8 >> finder.quad_shift >> (GREEDY_QUAD_BITS - GREEDY_TRIPLE_BITS)];
        seen.triple = (uint16_t)(position - *triple);
        *triple = (uint16_t)position;
    }
    return seen;
}

void greedy_start(struct greedy *greedy, size_t max_triple_distance, const struct parse *parse, size_t begin)
{
    size_t position = parse->position;

    greedy->max_triple_distance = max_triple_distance;
    greedy->unused_bits = parse->in_bytes <= 8 * KIB ? 2 : 0;
    memset(greedy->quads, 0, sizeof greedy->quads >> greedy->unused_bits);
    if (max_triple_distance)
        memset(greedy->triples, 0, sizeof greedy->triples >> greedy->unused_bits);

    /* Runs are left out, but for the latest: entering them is slow, and each only replaces the last. */
    size_t at = position - smaller(position - begin, WINDOW_BYTES);
    for (; at + max_triple_distance + 32 + HASHED_BYTES <= position; at += 32)
        for (uint32_t varied = varied_bits_32(parse->in + at); varied; varied &= varied - 1)
            insert(finder_of(greedy, parse->in, false), at + (size_t)__builtin_ctz(varied));
    for (; at + HASHED_BYTES <= position; at++)
        insert(finder_of(greedy, parse->in, max_triple_distance), at);
}

/* The distance of a match at `position`, or 0. */
SPECIALISED size_t find(struct finder finder, size_t position, size_t max_triple_distance)
{
    const uint8_t *at = finder.in + position;
    uint32_t word = load_le32(at);
    struct sightings seen = insert(finder, position);

    if (load_le32(at - seen.quad) == word && seen.quad <= WINDOW_BYTES)
        return seen.quad;
    if (finder.with_triples && (load_le32(at - seen.triple) ^ word) << 8 == 0 &&
        seen.triple <= max_triple_distance)
        return seen.triple;
    return 0;
}

/* A run is far cheaper than a match, so it is taken unless the match of `length` goes well beyond it. */
SPECIALISED bool take_run(struct parse *parse, size_t length, size_t limit)
{
    const uint8_t *at = parse->in + parse->position;
    size_t literal_count = at[-1] != at[0];
    size_t run = common_length(at + literal_count, at + literal_count - 1, limit - literal_count);

    if (literal_count + run + 2 < length)
        return false;
    *parse->next_token = *at;
    parse->next_token = tokens_put_run(parse->next_token + literal_count, run, parse->run_style);
    parse->position += literal_count + run;
    if (literal_count + run == MAX_MATCH)
        *parse = runs_continue(*parse);
    return true;
}

SPECIALISED void parse_batch(struct greedy *greedy, bool with_triples, struct parse *shared)
{
    struct parse parse = *shared;
    struct finder finder = finder_of(greedy, parse.in, with_triples);
    size_t end = smaller(parse.end, parse.in_bytes - smaller(parse.in_bytes, LOOKAHEAD_BYTES));
    size_t max_triple_distance = greedy->max_triple_distance;

    while (parse.position < end && parse.next_token < parse.token_limit) {
        size_t stop = smaller(end, parse.position + (size_t)(parse.token_limit - parse.next_token)),
               distance = 0;

        while (parse.position < stop && !(distance = find(finder, parse.position, max_triple_distance)))
            *parse.next_token++ = parse.in[parse.position++];
        if (!distance)
            break;

        const uint8_t *at = parse.in + parse.position;
        size_t limit = smaller(MAX_MATCH, parse.in_bytes - parse.position);
        size_t length = common_length(at, at - distance, limit);
        if (is_run(load_le32(at)) && take_run(&parse, length, limit))
            continue;

        parse.next_token = tokens_put_match(parse.next_token, length, distance);
        insert(finder, parse.position + 1);
        insert(finder, parse.position + 2);
        parse.position += length;
        if (parse.position < end) {
            insert(finder, parse.position - 2);
            insert(finder, parse.position - 1);
        }
    }
    *shared = parse;

    /* It has nothing to do, unless these are the last few bytes of the chunk. */
    runs_parse(shared);
}

SPECIALISED void parse_either_way(struct greedy *greedy, struct parse *parse)
{
    if (greedy->max_triple_distance)
        parse_batch(greedy, true, parse);
    else
        parse_batch(greedy, false, parse);
}

#ifdef WITH_AVX2
WITH_AVX2 static void greedy_parse_with_avx2(struct greedy *greedy, struct parse *parse)
{
    parse_either_way(greedy, parse);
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
    parse_either_way(greedy, parse);
}
