#include "filters/deflate/encoder/trial.h"

static int64_t read_time(const uint16_t *token, const uint16_t *end)
{
    int64_t time = 0, length = 0;

    for (; token < end; token++) {
        if (*token < TOKEN_END_OF_BLOCK) {
            time += LITERAL_TIME;
        } else if (*token < TOKEN_DISTANCES) {
            length = tokens_least_length(*token);
        } else if (*token < TOKEN_SYMBOLS) {
            int code = *token - TOKEN_DISTANCES;
            time += MATCH_TIME + length * (code == 0  ? RUN_BYTE_TIME
                                           : code < 4 ? NEAR_BYTE_TIME
                                                      : FAR_BYTE_TIME);
        }
    }
    return time;
}

/* Learning the window is most of a trial's time. Where few long strings repeat, its near end tells enough. */
static size_t learning_start(const struct region *region, struct excerpt excerpt)
{
    const size_t near_bytes = WINDOW_BYTES / 4;
    const bool is_local = region->end - region->begin >= 2 * WINDOW_BYTES &&
                          region->total.copied_weight < region->total.weight / 16;

    return is_local ? excerpt.begin - smaller(excerpt.begin - region->begin, near_bytes) : region->begin;
}

struct outcome trial_run(struct blocks *blocks, struct parsers *parsers, const struct region *region,
                         struct excerpt excerpt, struct choice choice)
{
    struct parse batch = blocks_next_batch(blocks, excerpt.end, choice.run_style);
    uint16_t *tokens = batch.next_token;
    double bits = 0, time = 0;
    size_t match_count = 0;

    batch.position = excerpt.begin;
    parsers_start(parsers, choice.parser, &batch, learning_start(region, excerpt));
    while (batch.position < excerpt.end) {
        struct histogram histogram;

        batch.next_token = tokens;
        parsers_run(parsers, choice.parser, &batch, &histogram);
        bits += (double)histogram_estimate_bits(&histogram);
        match_count += histogram_match_count(&histogram);
        time += (double)read_time(tokens, batch.next_token);
    }

    /* The last match may have gone beyond the excerpt. */
    double scale = (double)region->total.weight / excerpt.weight * (double)(excerpt.end - excerpt.begin) /
                   (double)(batch.position - excerpt.begin);
    double bytes = bits * scale / 8;

    /* The doubt falls with the square root of the matches seen. A deep search also has rare, large gains. */
    int64_t doubt_bytes = (int64_t)bytes >> (floor_log2((uint32_t)match_count + 1) / 2 + 2);
    if (parsers->level > 4)
        doubt_bytes += (int64_t)(bytes * 4 / (double)(match_count + 4));
    return (struct outcome){(int64_t)bytes, (int64_t)(time * scale), doubt_bytes};
}
