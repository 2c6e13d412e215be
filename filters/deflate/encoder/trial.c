#include "filters/deflate/encoder/trial.h"

#include <math.h>

/* An excerpt has a few hundred tokens, and more in a long region, but is at most a small part of it. */
enum { LEAST_TOKENS = 400, BYTES_PER_MORE_TOKENS = 128, MOST_SHARE = 8 };

/* The window before each piece has to be linked, so the pieces lie this close together. */
enum { SPREAD_BYTES = 64 * KIB, ROUGH_SPREAD_BYTES = 8 * KIB };

/* A rough trial sees only this much of the window, unless the region has copies. */
enum { NEAR_BYTES = 12 * KIB };

/* The doubt of a single token. It falls with the square root of their number. */
#define TOKEN_DOUBT 0.22

/* Enough for a doubt, and needs no libm. */
static double rough_square_root(size_t value)
{
    const double guess = 1U << (floor_log2((uint32_t)value) + 1) / 2;
    return (guess + (double)value / guess) / 2;
}

/* `batch` has the tokens, which stand for `parsed_bytes`: the last match of a piece may pass its end. */
static struct outcome judge(const struct trial *trial, const struct parse *batch, size_t parsed_bytes)
{
    const uint16_t *tokens = blocks_next_batch(trial->blocks, 0).next_token;
    const size_t token_count = (size_t)(batch->next_token - tokens);
    const double scale = trial->scale * (double)trial->in_bytes / (double)parsed_bytes;
    struct histogram histogram;

    histogram_count(&histogram, tokens, token_count);
    histogram.counts[TOKEN_END_OF_BLOCK] = 1; /* its code makes one of two even literals twice as long */

    const size_t bits = histogram_huffman_bits(&histogram);
    const size_t events = histogram_match_count(&histogram) + bits / 32 + 1;
    return (struct outcome){scale * (double)bits / 8, scale * (double)token_count,
                            TOKEN_DOUBT / rough_square_root(events)};
}

struct outcome trial_start(struct trial *trial, const struct region *region, struct parser reference)
{
    const size_t bytes = region->end - region->begin;
    const double spread =
        (double)smaller(trial->is_rough ? ROUGH_SPREAD_BYTES : SPREAD_BYTES, bytes) / (double)bytes;
    struct parse batch = blocks_next_batch(trial->blocks, 0);
    double share = 0;

    trial->in_bytes = 0;
    for (size_t i = 0; i < TRIAL_PIECES; i++) {
        const size_t begin = survey_place(region, 0.5 + spread * (((double)i + 0.5) / TRIAL_PIECES - 0.5));

        if (i == 0 && trial->is_rough && !survey_has_copies(region))
            trial->search->begin = larger(trial->search->begin, begin - smaller(begin, NEAR_BYTES));
        batch.position = begin;
        batch.end = smaller(region->end, begin + bytes / MOST_SHARE / TRIAL_PIECES);
        batch.token_limit = batch.next_token + (LEAST_TOKENS + bytes / BYTES_PER_MORE_TOKENS) / TRIAL_PIECES;
        parsers_run(trial->search, reference, &batch);

        trial->pieces[i] = (struct piece){begin, batch.position};
        trial->in_bytes += batch.position - begin;
        share += survey_share(region, begin, batch.position);
    }
    trial->scale = 1 / share;
    return judge(trial, &batch, trial->in_bytes);
}

struct outcome trial_run(const struct trial *trial, struct parser parser)
{
    struct parse batch = blocks_next_batch(trial->blocks, 0);
    size_t parsed_bytes = 0;

    for (const struct piece *piece = trial->pieces; piece < trial->pieces + TRIAL_PIECES; piece++) {
        batch.position = piece->begin;
        batch.end = piece->end;
        parsers_run(trial->search, parser, &batch);
        if (batch.next_token >= batch.token_limit)
            return (struct outcome){.out_bytes = HUGE_VAL};
        parsed_bytes += batch.position - piece->begin;
    }
    return judge(trial, &batch, parsed_bytes);
}
