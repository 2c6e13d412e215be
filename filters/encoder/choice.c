#include "filters/encoder/choice.h"

/*
 * Thousandths of the output, by level. The rest of the promised 3% covers the error of the estimates, which
 * grows with the depth of zlib's search. At level 4 the lazy parser is itself about 1% ahead of zlib.
 */
static const int64_t allowances[] = {[1] = 18, [2] = 18, [3] = 16, [4] = 22, [5] = 16, [6] = 14};

enum {
    NOISE_LOSS_PER_MILLE = 4, /* what a Huffman code saves on the least even data that passes for noise */
    READ_EXCESS_PERCENT = 7,  /* of the promised 10% */
};

/* Tenths of a nanosecond that zlib 1.2.13 took to inflate, on one machine. Only their ratios matter. */
enum { LITERAL_TIME = 32, MATCH_TIME = 150, RUN_BYTE_TIME = 22, NEAR_BYTE_TIME = 10, FAR_BYTE_TIME = 5 };

static const struct choice lazy = {.parser = PARSER_LAZY};

/* Longer runs are too few for their start to matter to a reader. */
enum { MAX_SPLIT_BYTES = MAX_MATCH - 1 };

/* zlib's hasty levels spend many bits on runs but read quickly. Level 4 mostly takes distance 1. */
struct run_style choice_run_style(unsigned level)
{
    if (level <= MAX_HASTY_LEVEL)
        return (struct run_style){.max_split_bytes = MAX_MATCH, .deep_distance = 128};
    return (struct run_style){.max_split_bytes = level == 4 ? 0 : MAX_SPLIT_BYTES, .deep_distance = 1};
}

/* Takes `loss_bytes` out of the allowance if they fit, once the region has added `more_bytes`. */
static bool afford(struct chooser *chooser, int64_t loss_bytes, int64_t more_bytes)
{
    int64_t out_bytes = (int64_t)blocks_estimated_bytes(chooser->blocks) + more_bytes;

    if (chooser->lost_bytes + loss_bytes > out_bytes * allowances[chooser->parsers->level] / 1000)
        return false;
    chooser->lost_bytes += loss_bytes;
    return true;
}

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

/* What the patterned tiles would come to, if they were all like the excerpt. */
struct outcome {
    int64_t bytes, read_time;
    int64_t doubt_bytes; /* how far off a difference from `bytes` may be */
};

static struct outcome try_choice(struct chooser *chooser, struct choice choice, struct excerpt excerpt)
{
    struct parse batch = blocks_next_batch(chooser->blocks, excerpt.end, choice.run_style);
    uint16_t *tokens = batch.next_token;
    double bits = 0, time = 0;
    size_t match_count = 0;

    batch.position = excerpt.begin;
    parsers_start(chooser->parsers, choice.parser, &batch, chooser->survey->begin);
    while (batch.position < excerpt.end) {
        struct histogram histogram;

        batch.next_token = tokens;
        parsers_run(chooser->parsers, choice.parser, &batch, &histogram);
        bits += (double)histogram_estimate_bits(&histogram);
        match_count += histogram_match_count(&histogram);
        time += (double)read_time(tokens, batch.next_token);
    }

    /* The last match may have gone beyond the excerpt. */
    double scale = (double)chooser->survey->total.weight / excerpt.weight *
                   (double)(excerpt.end - excerpt.begin) / (double)(batch.position - excerpt.begin);
    double bytes = bits * scale / 8;

    /* The doubt falls with the square root of the matches seen. A deep search also has rare, large gains. */
    int64_t doubt_bytes = (int64_t)bytes >> (floor_log2((uint32_t)match_count + 1) / 2 + 2);
    if (chooser->parsers->level > 4)
        doubt_bytes += (int64_t)(bytes * 4 / (double)(match_count + 4));
    return (struct outcome){(int64_t)bytes, (int64_t)(time * scale), doubt_bytes};
}

/* The rest of the chunk dilutes an excess: every byte is copied, and a coded one takes about two literals. */
static bool reads_well(struct chooser *chooser, struct outcome outcome, struct outcome best)
{
    int64_t coded_bytes = (int64_t)blocks_estimated_bytes(chooser->blocks) - chooser->stored_bytes +
                          chooser->survey->total.least_out_bytes;
    int64_t other_time = coded_bytes * 2 * LITERAL_TIME + (int64_t)chooser->blocks->in_bytes * FAR_BYTE_TIME;

    return outcome.read_time - best.read_time <=
           (best.read_time + other_time) * READ_EXCESS_PERCENT / 100 + chooser->saved_time;
}

/* Whether the region has no runs to speak of, yet is all patterned: it has a small alphabet. */
static bool may_need_no_matches(const struct survey *survey)
{
    return survey->total.varied_bytes > 8 * survey->total.run_count &&
           (size_t)survey->total.weight > (survey->end - survey->begin) / 4 * 3 &&
           !survey->total.least_out_bytes;
}

/* The best way to do without a search. */
static struct outcome try_without_search(struct chooser *chooser, struct excerpt excerpt, struct outcome best,
                                         struct choice *choice)
{
    struct outcome outcome = try_choice(chooser, *choice, excerpt);

    if (may_need_no_matches(chooser->survey)) {
        struct outcome literals = try_choice(chooser, (struct choice){.parser = PARSER_LITERALS}, excerpt);
        if (literals.bytes < outcome.bytes) {
            choice->parser = PARSER_LITERALS;
            return literals;
        }
    }
    if (!reads_well(chooser, outcome, best) && !choice->run_style.max_split_bytes) {
        choice->run_style.max_split_bytes = MAX_SPLIT_BYTES;
        return try_choice(chooser, *choice, excerpt);
    }
    return outcome;
}

static int64_t greedy_loss_bytes(const struct findings *found, enum parser parser)
{
    return found->greedy_loss_bytes + (parser == PARSER_GREEDY_4 ? found->triples_gain_bytes : 0);
}

static struct choice choose_by_trial(struct chooser *chooser, struct choice choice, int64_t split_bytes)
{
    const struct findings *found = &chooser->survey->total;
    struct excerpt excerpt = survey_excerpt(chooser->survey);
    struct outcome best = try_choice(chooser, lazy, excerpt);

    /* In periodic data the excerpt misses the cost of the first period, and a search is quick anyway. */
    if (best.bytes < found->weight / 32) {
        chooser->trial_failed = true;
        return lazy;
    }

    struct outcome outcome = try_without_search(chooser, excerpt, best, &choice);
    int64_t more_bytes = found->least_out_bytes + best.bytes,
            loss_bytes = outcome.bytes - best.bytes + best.doubt_bytes;

    /* The excerpt may have missed the few places with long copies. */
    if (found->copied_weight > found->weight / 16 && loss_bytes < found->copied_weight)
        loss_bytes = found->copied_weight;
    if (reads_well(chooser, outcome, best) &&
        afford(chooser, found->runs_loss_bytes + split_bytes + loss_bytes, more_bytes))
        return choice;

    /* Among patterns, matches of three bytes mostly hide longer ones. */
    enum parser last = found->least_out_bytes || outcome.bytes > best.bytes + best.bytes / 8
                           ? PARSER_GREEDY_3
                           : PARSER_GREEDY_4;
    for (choice.parser = PARSER_GREEDY_4; choice.parser <= last; choice.parser++) {
        outcome = try_choice(chooser, choice, excerpt);
        loss_bytes = outcome.bytes - best.bytes + best.doubt_bytes + split_bytes +
                     greedy_loss_bytes(found, choice.parser);
        if (reads_well(chooser, outcome, best) && afford(chooser, loss_bytes, more_bytes))
            return choice;
    }
    chooser->trial_failed = true;
    return lazy;
}

struct choice choice_make(struct chooser *chooser)
{
    const struct findings *found = &chooser->survey->total;
    struct choice choice = {PARSER_RUNS, choice_run_style(chooser->parsers->level)};
    int64_t out_bytes = found->least_out_bytes;

    int64_t split_bytes = 0;

    /* Splitting costs about a byte for each long run. Only among many literals is that sure to be little. */
    if (chooser->parsers->level > 4 && out_bytes > found->weight)
        split_bytes = found->run_count / 2;
    else if (chooser->parsers->level > 4)
        choice.run_style.max_split_bytes = 0;

    /* Distance 4 reads twice as fast as 1, for a bit in each match at most: nothing, beside enough output. */
    size_t region_bytes = chooser->survey->end - chooser->survey->begin;
    if (choice.run_style.deep_distance == 1 && blocks_estimated_bytes(chooser->blocks) > region_bytes / 4)
        choice.run_style.deep_distance = 4;

    int64_t runs_loss_bytes = found->runs_loss_bytes + split_bytes;

    if (afford(chooser, runs_loss_bytes + found->weight, out_bytes))
        return choice;
    if (found->weight > out_bytes / 16) {
        /* Where a trial costs as much as the region, one that has failed speaks for the next planes too. */
        bool short_region = region_bytes < 2 * WINDOW_BYTES;
        return chooser->trial_failed && short_region && found->weight > out_bytes
                   ? lazy
                   : choose_by_trial(chooser, choice, split_bytes);
    }

    /* So little is patterned that its loss may be guessed, on the high side. */
    if (afford(chooser, runs_loss_bytes + found->copied_weight + found->weight / 4, out_bytes))
        return choice;
    for (choice.parser = PARSER_GREEDY_4; choice.parser <= PARSER_GREEDY_3; choice.parser++)
        if (afford(chooser, greedy_loss_bytes(found, choice.parser) + split_bytes / 2 + found->weight / 16,
                   out_bytes))
            return choice;
    return lazy;
}

/* Among many literals a match has few rivals. Among few, a search might have halved the matches. */
bool choice_keep_greedy(struct chooser *chooser, const struct histogram *histogram)
{
    int64_t literal_count = (int64_t)histogram_literal_count(histogram);
    int64_t match_count = (int64_t)histogram_match_count(histogram);
    int64_t loss_bits = match_count * (literal_count > 4 * match_count ? 1 : 6);

    return afford(chooser, (loss_bits + 7) / 8, literal_count * 3 / 4 + match_count);
}

void choice_note_stored(struct chooser *chooser, size_t in_bytes, size_t out_bytes)
{
    const struct findings *found = &chooser->survey->total;

    chooser->lost_bytes += (int64_t)in_bytes * NOISE_LOSS_PER_MILLE / 1000;
    chooser->stored_bytes += (int64_t)out_bytes;

    /* For the sake of a few runs, zlib would have coded all of it. */
    if (out_bytes < in_bytes - in_bytes / 128 || found->run_count > found->varied_bytes / 2048)
        chooser->saved_time += (int64_t)in_bytes * LITERAL_TIME / 2;
}
