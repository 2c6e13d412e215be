#include "filters/deflate/encoder/choice.h"

/* Of the promised 0.1% of the input. The rest is for the errors of the trials. */
#define IN_ALLOWANCE 0.0002

/* What a Huffman code saves on the least even data that passes for noise. */
#define NOISE_LOSS 0.004

/* For a region that is mostly noise: what it may lose besides, and the share of a trial's doubt that holds.
 */
#define NOISY_ALLOWANCE 0.008
#define NOISY_DOUBT 0.4

/* A gain on the reference counts half, and only up to this: a greater one shows that the reference is weak.
 */
#define MOST_GAIN 0.1

/*
 * An excerpt may have missed the part that has the tokens, such as the first of many
 * periods. A batch with this many times the promised tokens shows that it did.
 */
#define MOST_TOKEN_EXCESS 1.6
enum { SPARSE_BYTES_PER_TOKEN = 32 };

/* The runs parser and stored noise come out smaller than zlib's blocks, which adds this share to the
 * allowance. */
#define RUNS_CREDIT 0.75

/* A minor region's weight beside the output so far, and the loss that is booked for it. */
#define MINOR_SHARE 0.15
#define MINOR_LOSS 0.1

/* In a shorter region, trying searches takes longer than a quicker one saves. */
enum { LEAST_BYTES_FOR_SEARCHES = 16 * KIB };

/* In a tiny chunk luck counts for more, and a deeper search takes less time than zlib needs to start. */
enum { TINY_BYTES = 4 * KIB };

/* Until the window holds this much, too few keys share a hash to matter. */
enum { CROWDED_WINDOW_BYTES = 16 * KIB };

#define SEARCH(keys, depth, lazy_depth)    \
    {                                      \
        PARSER_SEARCH,                     \
        {                                  \
            keys, depth, lazy_depth, false \
        }                                  \
    }

/* By level. zlib's depths are 4, 8, 32, 16, 32, 128, 256, 1,024 and 4,096, along a commoner key. */
static const struct parser references[] = {
    [1] = SEARCH(KEYS_SHORT, 2, 1),   [2] = SEARCH(KEYS_SHORT, 8, 1),    [3] = SEARCH(KEYS_SHORT, 32, 2),
    [4] = SEARCH(KEYS_SHORT, 16, 3),  [5] = SEARCH(KEYS_BOTH, 32, 8),    [6] = SEARCH(KEYS_BOTH, 64, 24),
    [7] = SEARCH(KEYS_BOTH, 192, 64), [8] = SEARCH(KEYS_BOTH, 768, 256), [9] = SEARCH(KEYS_BOTH, 3072, 1024),
};

/* From the quickest on. */
static const struct parser ladder[] = {
    {.kind = PARSER_RUNS},     {.kind = PARSER_BYTE_RUNS}, {.kind = PARSER_LITERALS},
    SEARCH(KEYS_LONG, 1, 0),   SEARCH(KEYS_SHORT, 1, 0),   SEARCH(KEYS_SHORT, 1, 1),
    SEARCH(KEYS_SHORT, 2, 1),  SEARCH(KEYS_LONG, 4, 2),    SEARCH(KEYS_SHORT, 4, 2),
    SEARCH(KEYS_BOTH, 4, 2),   SEARCH(KEYS_LONG, 16, 8),   SEARCH(KEYS_BOTH, 16, 8),
    SEARCH(KEYS_BOTH, 64, 16), SEARCH(KEYS_BOTH, 256, 64),
};

static struct parser reference_for(const struct chooser *chooser, const struct region *region)
{
    const size_t bytes = region->end - region->begin;
    struct parser parser =
        references[chooser->blocks->in_bytes <= TINY_BYTES ? larger(chooser->level, 4) : chooser->level];

    /* A short key's links may lead past many near repeats before they reach a long copy. */
    if (survey_has_copies(region))
        parser.effort.keys = KEYS_BOTH;

    /* A match that is lost to a collision matters where it has no other in its place, or may be far. */
    parser.effort.is_exhaustive =
        region->end > CROWDED_WINDOW_BYTES &&
        (chooser->level <= MAX_HASTY_LEVEL || (size_t)region->total.least_out_bytes > bytes / 4);
    return parser;
}

/* In a long plane of a chunk with much noise, a trial's error is small beside the output. */
static bool errors_are_diluted(const struct chooser *chooser, const struct region *region)
{
    const size_t bytes = region->end - region->begin;

    return chooser->is_shuffled && bytes > 2 * WINDOW_BYTES &&
           (chooser->spare_bytes > (double)bytes / 256 || (size_t)region->total.least_out_bytes > bytes / 16);
}

/*
 * Such as the exponents of a field. Up to level 4 a search gains about a tenth on their runs, which is
 * under 1% of the output before them, and a trial would take as long as all the other planes. The runs
 * must be ragged: on clean steps a search gains far more.
 */
static bool is_minor(const struct chooser *chooser, const struct region *region)
{
    const struct findings *found = &region->total;

    return chooser->allowance > 0 && chooser->level <= 4 && !survey_has_copies(region) &&
           (size_t)found->varied_bytes < (region->end - region->begin) / 8 &&
           32 * found->varied_bytes >= found->weight &&
           found->weight + found->repeated_bytes < MINOR_SHARE * chooser->out_bytes;
}

/* A region on its way to a choice. */
struct contest {
    const struct region *region;
    double allowance, spare_bytes;
    struct parser reference;
    struct trial trial;
    struct outcome best; /* the reference's */
};

static bool is_worth_trying(const struct contest *contest, struct parser parser)
{
    const struct effort *most = &contest->reference.effort;

    if (parser.kind == PARSER_BYTE_RUNS)
        return contest->trial.blocks->period > 1;
    if (parser.kind == PARSER_LITERALS) /* each takes a bit at least */
        return 8 * contest->best.out_bytes >= contest->trial.scale * (double)contest->trial.in_bytes;
    return parser.kind == PARSER_RUNS ||
           (parser.effort.depth < most->depth && (parser.effort.keys & ~most->keys) == 0 &&
            contest->region->end - contest->region->begin >= LEAST_BYTES_FOR_SEARCHES);
}

/* The excerpt may have missed the places that have the repeats, but the survey has seen them all. */
static double at_least_surveyed(const struct contest *contest, struct parser parser, struct outcome outcome)
{
    const struct findings *found = &contest->region->total;
    const bool has_dear_literals =
        outcome.out_bytes > 0.8 * contest->trial.scale * (double)contest->trial.in_bytes;
    double lost_bytes = outcome.out_bytes - contest->best.out_bytes;

    if (parser.kind != PARSER_SEARCH && found->copied_bytes > found->varied_bytes / 64 &&
        lost_bytes < found->copied_bytes / 2.0)
        lost_bytes = found->copied_bytes / 2.0;
    if (!(parser.effort.keys & KEYS_SHORT) && has_dear_literals &&
        lost_bytes < 2.0 * found->short_repeat_bytes)
        lost_bytes = 2.0 * found->short_repeat_bytes;
    return lost_bytes;
}

/* The share of its own output that a region may lose. Where most of that is noise, a trial errs less. */
static double margin_of(const struct contest *contest)
{
    const struct region *region = contest->region;

    if (contest->allowance > 0 && (size_t)region->total.least_out_bytes > (region->end - region->begin) / 2)
        return contest->allowance + NOISY_ALLOWANCE - NOISY_DOUBT * contest->best.doubt;
    return contest->allowance - contest->best.doubt;
}

/* Sets the choice if the chunk can afford the parser. */
static bool passes(const struct contest *contest, struct parser parser, struct choice *choice)
{
    const struct outcome outcome = trial_run(&contest->trial, parser);
    const double best_bytes = contest->best.out_bytes,
                 lost_bytes = at_least_surveyed(contest, parser, outcome);

    if (lost_bytes > contest->spare_bytes + margin_of(contest) * best_bytes)
        return false;

    const double loss = lost_bytes / (best_bytes + lost_bytes);
    *choice = (struct choice){parser, loss > 0 ? loss : (loss > -MOST_GAIN ? loss : -MOST_GAIN) / 2,
                              outcome.token_count};
    return true;
}

static struct choice choose_by_trial(struct contest *contest)
{
    struct choice choice = {.parser = contest->reference};
    struct parser almost = contest->reference;

    contest->best = trial_start(&contest->trial, contest->region, contest->reference);
    for (const struct parser *each = ladder; each < ladder + COUNT_OF(ladder); each++)
        if (is_worth_trying(contest, *each) && passes(contest, *each, &choice))
            return choice;

    almost.effort.is_exhaustive = false;
    if (contest->reference.effort.is_exhaustive)
        passes(contest, almost, &choice);
    return choice;
}

struct choice choice_make(const struct chooser *chooser, const struct region *region)
{
    const struct findings *found = &region->total;
    const size_t bytes = region->end - region->begin;
    struct contest contest = {
        region, chooser->allowance, chooser->spare_bytes + IN_ALLOWANCE * (double)bytes,
        reference_for(chooser, region),
        .trial = {chooser->blocks, chooser->search, errors_are_diluted(chooser, region)}};

    if (!region->is_surveyed)
        return (struct choice){.parser = contest.reference};

    /* Where little repeats, the survey's worst case will do. */
    const double most_lost_bytes =
        found->runs_loss_bytes + found->weight + NOISE_LOSS * found->least_out_bytes;
    if (found->least_out_bytes > 0 &&
        most_lost_bytes <= contest.spare_bytes + chooser->allowance * found->least_out_bytes)
        return (struct choice){.parser = {.kind = PARSER_RUNS},
                               .loss = most_lost_bytes > 0 ? most_lost_bytes / found->least_out_bytes : 0};

    if (is_minor(chooser, region))
        return (struct choice){.parser = {.kind = PARSER_RUNS}, .loss = MINOR_LOSS};

    /* Among long copies there are few tokens: too few to judge by, and soon found. */
    if (found->copied_bytes > found->varied_bytes / 2 && (size_t)found->copied_bytes > bytes / 64)
        return (struct choice){.parser = contest.reference};

    /* A small plane cannot make up for what a large one has overspent, however deep its search. */
    if (contest.trial.is_rough && contest.spare_bytes < 0)
        contest.spare_bytes = 0;

    const size_t search_begin = chooser->search->begin;
    const struct choice choice = choose_by_trial(&contest);
    chooser->search->begin = search_begin;
    return choice;
}

bool choice_confirm(const struct chooser *chooser, const struct region *region, struct choice *choice,
                    const struct parse *batch)
{
    const struct parse start = blocks_next_batch(chooser->blocks, 0);
    const bool is_sparse =
        choice->token_count * SPARSE_BYTES_PER_TOKEN <= (double)(region->end - region->begin);

    /* Noise has tokens but no repeats, so where there is much of it their number is hard to foresee. */
    if (choice->token_count == 0 ||
        (!is_sparse && ((chooser->is_shuffled && choice->parser.kind != PARSER_SEARCH) ||
                        region->total.least_out_bytes > 0 || errors_are_diluted(chooser, region))))
        return true;

    const double promised = choice->token_count * survey_share(region, start.position, batch->position);
    const size_t free_tokens = (batch->position - start.position) / KIB;
    if ((double)(batch->next_token - start.next_token) <= MOST_TOKEN_EXCESS * promised + (double)free_tokens)
        return true;
    *choice = (struct choice){.parser = reference_for(chooser, region)};
    return false;
}

void choice_settle(struct chooser *chooser, const struct region *region, struct choice choice,
                   size_t out_bytes)
{
    const double allowance = chooser->allowance * (choice.parser.kind == PARSER_RUNS ? 1 + RUNS_CREDIT : 1);

    chooser->out_bytes += (double)out_bytes;
    chooser->spare_bytes +=
        IN_ALLOWANCE * (double)(region->end - region->begin) + (allowance - choice.loss) * (double)out_bytes;
}
