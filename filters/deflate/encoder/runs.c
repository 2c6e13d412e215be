#include "filters/deflate/encoder/runs.h"

#include "filters/deflate/encoder/vectors.h"

/* A run that starts in the first STEP_BYTES of a span shows its first MIN_MATCH bytes within the span. */
enum { SPAN_BYTES = 64, STEP_BYTES = SPAN_BYTES - (MIN_MATCH - 1) };

SPECIALISED size_t run_length(bool wide, const struct parse *parse, size_t position, size_t distance)
{
    const uint8_t *at = parse->in + position;
    const size_t limit = smaller(MAX_MATCH, parse->in_bytes - position);

    return position >= distance ? common_length(wide, at, at - distance, limit) : 0;
}

struct parse runs_continue(struct parse parse, size_t distance)
{
    while (parse.position < parse.end && parse.next_token < parse.token_limit &&
           run_length(false, &parse, parse.position, distance) == MAX_MATCH) {
        parse.next_token =
            tokens_put_match(parse.next_token, MAX_MATCH, distance == 1 ? parse.deep_distance : distance);
        parse.position += MAX_MATCH;
    }
    return parse;
}

SPECIALISED void parse_span(bool wide, struct parse *parse, size_t distance)
{
    const uint8_t *span = parse->in + parse->position;
    uint64_t repeats = equal_bits_64(wide, span, span - distance);
    uint64_t triples = repeats & repeats >> 1 & repeats >> 2;

    if (!triples) {
        tokens_put_literals(parse->next_token, span, SPAN_BYTES, VECTOR_BYTES);
        parse->next_token += STEP_BYTES;
        parse->position += STEP_BYTES;
        return;
    }

    uint64_t starts = triples & ~(triples << 1), last_triples = triples & ~(triples >> 1);
    size_t done = 0;
    for (; starts; starts &= starts - 1, last_triples &= last_triples - 1) {
        size_t start = (size_t)__builtin_ctzll(starts),
               end = (size_t)__builtin_ctzll(last_triples) + MIN_MATCH;

        if (end == SPAN_BYTES)
            end = start + run_length(wide, parse, parse->position + start, distance);
        parse->next_token = tokens_put_literals(parse->next_token, span + done, start - done, VECTOR_BYTES);
        parse->next_token = tokens_put_match(parse->next_token, end - start, distance);
        done = end;
    }
    parse->position += done;
    if (done >= MAX_MATCH)
        *parse = runs_continue(*parse, distance);
}

static inline void parse_token(struct parse *parse, size_t distance)
{
    size_t length = run_length(false, parse, parse->position, distance);

    if (length >= MIN_MATCH) {
        parse->next_token = tokens_put_match(parse->next_token, length, distance);
        parse->position += length;
        if (length == MAX_MATCH)
            *parse = runs_continue(*parse, distance);
    } else {
        *parse->next_token++ = parse->in[parse->position++];
    }
}

SPECIALISED void parse_batch(bool wide, struct parse *shared, size_t distance)
{
    struct parse parse = *shared;

    while (parse.position < parse.end && parse.next_token < parse.token_limit) {
        if (parse.position >= distance && parse.position + SPAN_BYTES + VECTOR_BYTES <= parse.end)
            parse_span(wide, &parse, distance);
        else
            parse_token(&parse, distance);
    }
    *shared = parse;
}

#ifdef WITH_AVX2
WITH_AVX2 static void runs_parse_with_avx2(struct parse *parse, size_t distance)
{
    if (distance == 1)
        parse_batch(true, parse, 1);
    else
        parse_batch(true, parse, distance);
}
#endif

void runs_parse(struct parse *parse, size_t distance)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        runs_parse_with_avx2(parse, distance);
        return;
    }
#endif
    if (distance == 1)
        parse_batch(false, parse, 1);
    else
        parse_batch(false, parse, distance);
}

void runs_parse_none(struct parse *parse)
{
    size_t count = smaller(parse->end - parse->position, (size_t)(parse->token_limit - parse->next_token));

    parse->position += count;
    parse->next_token = tokens_put_literals(parse->next_token, parse->in + parse->position - count, count,
                                            parse->in_bytes - parse->position);
}

/* It looks at every 8th position only, so it is sure to find runs of 17 bytes. */
size_t runs_find_long(const struct parse *parse)
{
    const uint8_t *in = parse->in;
    const size_t period = parse->period, first = parse->position + period;

    for (size_t at = first; at + 8 <= parse->end; at += 8) {
        if (load_le64(in + at) == load_le64(in + at - period)) {
            while (at > first && in[at - 1] == in[at - 1 - period])
                at--;
            return at;
        }
    }
    return parse->end;
}

void runs_parse_one(struct parse *parse)
{
    do
        parse_token(parse, parse->period);
    while (parse->next_token < parse->token_limit &&
           run_length(false, parse, parse->position, parse->period) >= MIN_MATCH);
}
