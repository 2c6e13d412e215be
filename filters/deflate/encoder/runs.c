#include "filters/deflate/encoder/runs.h"

#include "filters/deflate/encoder/vectors.h"

/* A run that starts in the first STEP_BYTES of a span shows its first MIN_MATCH bytes within the span. */
enum { SPAN_BYTES = 64, STEP_BYTES = SPAN_BYTES - (MIN_MATCH - 1) };

static inline size_t run_length(const struct parse *parse, size_t position)
{
    const uint8_t *at = parse->in + position;
    return position ? common_length(at, at - 1, smaller(MAX_MATCH, parse->in_bytes - position)) : 0;
}

struct parse runs_continue(struct parse parse)
{
    /* Where runs are split, their last match is cheaper and reads quicker at the deep distance too. */
    const size_t least_length = parse.run_style.deep_distance > SPLIT_DISTANCE ? MIN_SPLIT_BYTES : MAX_MATCH;

    while (parse.position < parse.end && parse.next_token < parse.token_limit) {
        size_t length = run_length(&parse, parse.position);
        if (length < least_length)
            break;
        parse.next_token = tokens_put_match(parse.next_token, length, parse.run_style.deep_distance);
        parse.position += length;
    }
    return parse;
}

SPECIALISED void parse_span(bool wide, struct parse *parse)
{
    const uint8_t *span = parse->in + parse->position;
    uint64_t repeats = equal_bits_64(wide, span, span - 1);
    uint64_t triples = repeats & repeats >> 1 & repeats >> 2;

    if (!triples) {
        tokens_put_literals(parse->next_token, span, SPAN_BYTES);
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
            end = start + run_length(parse, parse->position + start);
        parse->next_token = tokens_put_literals(parse->next_token, span + done, start - done);
        parse->next_token = tokens_put_run(parse->next_token, end - start, parse->run_style);
        done = end;
    }
    parse->position += done;
    if (done >= MAX_MATCH)
        *parse = runs_continue(*parse);
}

static inline void parse_token(struct parse *parse)
{
    size_t length = run_length(parse, parse->position);

    if (length >= MIN_MATCH) {
        parse->next_token = tokens_put_run(parse->next_token, length, parse->run_style);
        parse->position += length;
        if (length == MAX_MATCH)
            *parse = runs_continue(*parse);
    } else {
        *parse->next_token++ = parse->in[parse->position++];
    }
}

SPECIALISED void parse_batch(bool wide, struct parse *shared)
{
    struct parse parse = *shared;

    while (parse.position < parse.end && parse.next_token < parse.token_limit) {
        if (parse.position > 0 && parse.position + SPAN_BYTES + VECTOR_BYTES <= parse.end)
            parse_span(wide, &parse);
        else
            parse_token(&parse);
    }
    *shared = parse;
}

#ifdef WITH_AVX2
WITH_AVX2 static void runs_parse_with_avx2(struct parse *parse)
{
    parse_batch(true, parse);
}
#endif

void runs_parse(struct parse *parse)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        runs_parse_with_avx2(parse);
        return;
    }
#endif
    parse_batch(false, parse);
}

void runs_parse_none(struct parse *parse)
{
    size_t count = smaller(parse->end - parse->position, (size_t)(parse->token_limit - parse->next_token));

    if (count > VECTOR_BYTES) {
        count -= count % VECTOR_BYTES;
        tokens_put_literals(parse->next_token, parse->in + parse->position, count);
    } else {
        for (size_t i = 0; i < count; i++)
            parse->next_token[i] = parse->in[parse->position + i];
    }
    parse->next_token += count;
    parse->position += count;
}

/* It looks at every 8th position only, so it is sure to find runs of 17 bytes. */
size_t runs_find_long(const uint8_t *in, size_t position, size_t end)
{
    for (size_t at = position + 1; at + 8 <= end; at += 8) {
        if (load_le64(in + at) == load_le64(in + at - 1)) {
            while (at > position + 1 && in[at - 1] == in[at - 2])
                at--;
            return at;
        }
    }
    return end;
}

void runs_parse_one(struct parse *parse)
{
    do
        parse_token(parse);
    while (parse->next_token < parse->token_limit && run_length(parse, parse->position) >= MIN_MATCH);
}
