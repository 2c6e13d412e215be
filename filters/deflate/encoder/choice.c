#include "filters/deflate/encoder/choice.h"

#include "filters/deflate/encoder/haste.h"

/* What a Huffman code saves on the least even data that passes for noise. */
enum { NOISE_LOSS_PER_MILLE = 4 };

/* In a predictable plan, the errors of its trials are small beside the output, and mostly cancel. */
enum { DOUBT_DIVISOR = 8 };

/* Longer runs are too few for their start to matter to a reader. */
enum { MAX_SPLIT_BYTES = MAX_MATCH - 1 };

/* zlib's hasty levels spend many bits on runs but read quickly. Level 4 mostly takes distance 1. */
struct run_style choice_run_style(unsigned level)
{
    if (level <= MAX_HASTY_LEVEL)
        return (struct run_style){.max_split_bytes = MAX_MATCH, .deep_distance = 128};
    return (struct run_style){.max_split_bytes = level == 4 ? 0 : MAX_SPLIT_BYTES, .deep_distance = 1};
}

static bool is_affordable(const struct plan *plan)
{
    return budget_spare_bytes(plan) >= 0;
}

static bool reads_well(const struct plan *plan)
{
    return budget_spare_read_time(plan) >= 0;
}

/* What comes of storing the region's noise. A part in every few steps speaks for them all. */
static struct account noise_cost(const struct region *region, const uint8_t *in)
{
    enum { STRIDE_BYTES = 4 * NOISE_STEP_BYTES };
    const struct findings *found = &region->total;
    int64_t region_bytes = (int64_t)(region->end - region->begin), noise_bytes = 0;

    for (size_t at = region->begin; found->least_out_bytes && at < region->end; at += STRIDE_BYTES)
        if (survey_is_noise(region, in, at, smaller(at + NOISE_STEP_BYTES, region->end)))
            noise_bytes += (int64_t)smaller(STRIDE_BYTES, region->end - at);

    /* For the sake of a few runs, zlib would have coded all of it. */
    bool has_runs = found->varied_bytes < region_bytes - region_bytes / 64 ||
                    found->run_count > found->varied_bytes / 2048;
    return (struct account){.lost_bytes = noise_bytes * NOISE_LOSS_PER_MILLE / 1000,
                            .stored_bytes = noise_bytes * found->least_out_bytes / region_bytes,
                            .excess_time = has_runs ? -noise_bytes * LITERAL_TIME / 2 : 0};
}

/* With little that is patterned, the loss there may be guessed, on the high side. */
static bool needs_trial(const struct findings *found)
{
    return found->weight > found->least_out_bytes / 16;
}

/* The cost of the candidate's rung, but for its patterned tiles. */
static struct account surveyed_cost(const struct plan *plan, const struct candidate *candidate)
{
    const struct findings *found = &candidate->region->total;
    struct account cost = {.lost_bytes = found->greedy_loss_bytes + candidate->split_bytes};

    if (candidate->rung == PARSER_RUNS) {
        cost = noise_cost(candidate->region, plan->chooser->blocks->in);
        cost.lost_bytes += found->runs_loss_bytes + candidate->split_bytes;
    } else if (candidate->rung == PARSER_GREEDY_4) {
        cost.lost_bytes += found->triples_gain_bytes;
    }
    return cost;
}

static void start_candidate(struct plan *plan, struct candidate *candidate, const struct region *region)
{
    const struct findings *found = &region->total;
    unsigned level = plan->chooser->parsers->level;
    struct run_style style = choice_run_style(level);

    *candidate = (struct candidate){.region = region, .rung = PARSER_RUNS};

    /* Splitting costs about a byte for each long run. Only among many literals is that sure to be little. */
    if (level > 4 && found->least_out_bytes > found->weight)
        candidate->split_bytes = found->run_count / 2;
    else if (level > 4)
        style.max_split_bytes = 0;

    /* Distance 4 reads twice as fast as 1, for a bit in each match at most: nothing, beside enough output. */
    if (style.deep_distance == 1 && plan->out_bytes > (int64_t)(region->end - region->begin) / 4)
        style.deep_distance = 4;

    struct option *option = &candidate->options[PARSER_RUNS];
    int64_t guess_bytes = found->copied_weight + found->weight / 4;

    *option = (struct option){{PARSER_RUNS, style}, surveyed_cost(plan, candidate), true, true};
    option->cost.lost_bytes +=
        needs_trial(found) || guess_bytes > found->weight ? found->weight : guess_bytes;
}

static void take_excerpt(struct plan *plan, struct candidate *candidate, unsigned percent)
{
    candidate->excerpt_count++;
    candidate->excerpt = survey_excerpt(candidate->region, percent);
    candidate->best = trial_run(plan->chooser->blocks, plan->chooser->parsers, candidate->region,
                                candidate->excerpt, (struct choice){.parser = PARSER_LAZY});
}

/* Prices a choice for the candidate's rung by trial. */
static struct outcome try_choice(struct plan *plan, struct candidate *candidate, struct choice choice)
{
    const struct findings *found = &candidate->region->total;
    struct option *option = &candidate->options[candidate->rung];
    struct outcome outcome = trial_run(plan->chooser->blocks, plan->chooser->parsers, candidate->region,
                                       candidate->excerpt, choice);
    int64_t doubt_bytes = candidate->best.doubt_bytes / (budget_is_predictable(plan) ? DOUBT_DIVISOR : 1);
    int64_t loss_bytes = outcome.bytes - candidate->best.bytes + doubt_bytes;

    /* The excerpt may have missed the few places with long copies. */
    if (candidate->rung == PARSER_RUNS && found->copied_weight > found->weight / 16 &&
        loss_bytes < found->copied_weight)
        loss_bytes = found->copied_weight;

    *option = (struct option){.choice = choice, .cost = surveyed_cost(plan, candidate), .priced = true};
    option->cost.lost_bytes += loss_bytes;
    option->cost.excess_time += outcome.read_time - candidate->best.read_time;
    option->usable = outcome.read_time <= candidate->best.read_time || reads_well(plan);
    return outcome;
}

/* Moves on to the next parser that reads well. */
static void climb(struct plan *plan, struct candidate *candidate)
{
    struct choice choice = candidate->options[candidate->rung].choice;
    struct option *option;

    do {
        choice.parser = ++candidate->rung;
        option = &candidate->options[candidate->rung];
        if (choice.parser == PARSER_LAZY) {
            *option = (struct option){.choice = choice, .priced = true, .usable = true};
        } else if (candidate->excerpt_count) {
            try_choice(plan, candidate, choice);
        } else {
            *option = (struct option){choice, surveyed_cost(plan, candidate), true, true};
            option->cost.lost_bytes += candidate->region->total.weight / 16 - candidate->split_bytes / 2;
        }
    } while (!option->usable);
}

static void give_up(struct candidate *candidate)
{
    candidate->options[PARSER_RUNS] = (struct option){0};
    candidate->rung = PARSER_LAZY;
    candidate->options[PARSER_LAZY] =
        (struct option){.choice = {.parser = PARSER_LAZY}, .priced = true, .usable = true};
}

/* Whether the region has no runs to speak of, yet is all patterned: it has a small alphabet. */
static bool may_need_no_matches(const struct region *region)
{
    return region->total.varied_bytes > 8 * region->total.run_count &&
           (size_t)region->total.weight > (region->end - region->begin) / 4 * 3 &&
           !region->total.least_out_bytes;
}

/* Replaces the worst case for the patterned tiles by the best way to do without a search. */
static void try_without_search(struct plan *plan, struct candidate *candidate)
{
    const struct region *region = candidate->region;
    struct option *option = &candidate->options[PARSER_RUNS];
    struct choice choice = option->choice;

    /* Among short planes, a trial that has failed speaks for the next ones too. */
    if (plan->chooser->trial_failed && region->end - region->begin < MIN_PLANNED_BYTES &&
        region->total.weight > region->total.least_out_bytes) {
        give_up(candidate);
        return;
    }
    take_excerpt(plan, candidate, 50);
    plan->out_bytes += candidate->best.bytes;

    /* In periodic data the excerpt misses the cost of the first period, and a search is quick anyway. */
    if (candidate->best.bytes < region->total.weight / 32) {
        give_up(candidate);
        return;
    }

    struct outcome runs = try_choice(plan, candidate, choice);
    if (may_need_no_matches(region)) {
        struct option with_runs = *option;

        if (try_choice(plan, candidate, (struct choice){PARSER_LITERALS, choice.run_style}).bytes >=
            runs.bytes)
            *option = with_runs;
    }
    if (!option->usable && option->choice.parser == PARSER_RUNS && !choice.run_style.max_split_bytes) {
        choice.run_style.max_split_bytes = MAX_SPLIT_BYTES;
        try_choice(plan, candidate, choice);
    }
    if (!option->usable)
        climb(plan, candidate);
}

/* The first that awaits a trial, or NULL. In this order the lazy parser's tables serve the next one too. */
static struct candidate *next_to_try(struct plan *plan)
{
    for (struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++)
        if (each->rung == PARSER_RUNS && !each->excerpt_count && needs_trial(&each->region->total))
            return each;
    return NULL;
}

/* The one whose next parser should win back the most bytes for its time, or NULL if none loses any. */
static struct candidate *next_to_climb(struct plan *plan)
{
    static const int64_t yields[] = {
        [PARSER_RUNS] = 3, [PARSER_GREEDY_4] = 3, [PARSER_GREEDY_3] = 1, [PARSER_LAZY] = 0};
    struct candidate *next = NULL;
    int64_t most = 0;

    for (struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++) {
        int64_t yield = each->options[each->rung].cost.lost_bytes * yields[each->rung];
        if (yield > most) {
            most = yield;
            next = each;
        }
    }
    return next;
}

/* One whose gain the plan cannot do without, though a single excerpt is all that shows it. Or NULL. */
static struct candidate *next_to_confirm(struct plan *plan)
{
    int64_t spare = budget_spare_bytes(plan);

    for (struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++) {
        int64_t lost_bytes = each->options[each->rung].cost.lost_bytes;

        if (each->excerpt_count == 1 && lost_bytes < 0 && (spare += lost_bytes) < 0)
            return each;
    }
    return NULL;
}

static void confirm(struct plan *plan, struct candidate *candidate)
{
    struct option *option = &candidate->options[candidate->rung], first = *option;
    int64_t first_bytes = candidate->best.bytes;

    take_excerpt(plan, candidate, 20);
    try_choice(plan, candidate, first.choice);
    first.cost.lost_bytes = (first.cost.lost_bytes + option->cost.lost_bytes) / 2;
    *option = first;
    plan->out_bytes += (candidate->best.bytes - first_bytes) / 2;
}

/* Takes one step towards a plan that is within the allowance. False if none is needed, or none is left. */
static bool improve(struct plan *plan)
{
    bool affordable = is_affordable(plan);
    struct candidate *next = NULL;

    if (!affordable && (next = next_to_try(plan)))
        try_without_search(plan, next);
    else if (!affordable && (next = next_to_climb(plan)))
        climb(plan, next);
    else if (affordable && (next = next_to_confirm(plan)))
        confirm(plan, next);
    return next;
}

/* The last climb may have freed enough to undo earlier ones. */
static void descend(struct plan *plan, struct candidate *candidate)
{
    enum parser reached = candidate->rung;

    for (candidate->rung = PARSER_RUNS; candidate->rung < reached; candidate->rung++)
        if (candidate->options[candidate->rung].usable && is_affordable(plan) && reads_well(plan))
            return;
}

void choice_make(struct chooser *chooser, const struct region *regions, size_t count,
                 struct schedule *schedules)
{
    struct plan plan = {chooser, (int64_t)blocks_estimated_bytes(chooser->blocks), count, {{0}}};

    for (size_t i = 0; i < count; i++) {
        plan.out_bytes += regions[i].total.least_out_bytes;
        chooser->planned_bytes += regions[i].end - regions[i].begin;
    }
    for (size_t i = 0; i < count; i++)
        start_candidate(&plan, &plan.candidates[i], &regions[i]);

    while (improve(&plan))
        continue;
    for (struct candidate *each = plan.candidates; each < plan.candidates + count; each++) {
        descend(&plan, each);
        chooser->trial_failed |= each->excerpt_count && each->rung == PARSER_LAZY;
    }
    haste_schedule(&plan, schedules);
    chooser->spent = budget_total(&plan);
}

/* One anchor that repeats rules runs out. Repeats that all the anchors miss cost 14 bytes on average at most.
 */
enum parser choice_for_small_plane(const struct chooser *chooser, const struct findings *found)
{
    enum { LEAST_VARIED_BYTES = 256 };
    const bool is_new =
        found->weight == 0 && found->repeated_bytes == 0 && found->varied_bytes >= LEAST_VARIED_BYTES;

    return is_new && chooser->parsers->level > MAX_HASTY_LEVEL ? PARSER_RUNS : PARSER_GREEDY_3;
}

/*
 * Among many literals a match has few rivals. Among few, a search might have halved the matches, but zlib's
 * is too shallow for that at level 4.
 */
bool choice_keep_greedy(struct chooser *chooser, const struct histogram *histogram)
{
    int64_t literal_count = (int64_t)histogram_literal_count(histogram);
    int64_t match_count = (int64_t)histogram_match_count(histogram);
    int64_t loss_bits =
        match_count * (literal_count > 4 * match_count || chooser->parsers->level == 4 ? 1 : 6);
    int64_t out_bytes =
        (int64_t)blocks_estimated_bytes(chooser->blocks) + literal_count * 3 / 4 + match_count;

    chooser->spent.lost_bytes += (loss_bits + 7) / 8;
    return chooser->spent.lost_bytes <= budget_allowance_bytes(chooser, out_bytes);
}
