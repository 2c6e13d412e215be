#include "filters/deflate/encoder/haste.h"

/* Roughly, on a middle plane. */
static const int parse_times[] = {
    [PARSER_RUNS] = 1, [PARSER_GREEDY_4] = 3, [PARSER_GREEDY_3] = 4, [PARSER_LAZY] = 11};

/* In the same unit. A second parser has first to learn the window. */
#define LEAST_SAVED_TIME 0.2

/* The loss in a part of a region can be twice its estimate. */
static int64_t added_loss_bytes(const struct account *slow, const struct account *quick)
{
    return quick->lost_bytes > slow->lost_bytes ? 2 * (quick->lost_bytes - slow->lost_bytes) : 0;
}

static double share_within(int64_t spare, int64_t cost)
{
    if (cost <= 0 || cost <= spare)
        return 1;
    return spare > 0 ? (double)spare / (double)cost : 0;
}

/* How much of the step from `slow` to `quick` the plan can afford. */
static double affordable_share(const struct plan *plan, const struct account *slow,
                               const struct account *quick)
{
    double by_size = share_within(budget_spare_bytes(plan), added_loss_bytes(slow, quick));
    double by_time = share_within(budget_spare_read_time(plan), quick->excess_time - slow->excess_time);
    return by_size < by_time ? by_size : by_time;
}

static struct schedule hasten(struct plan *plan, struct candidate *candidate)
{
    const struct region *region = candidate->region;
    struct option *slow = &candidate->options[candidate->rung];
    const struct option *quick = NULL;
    double share = 0, most_saved_time = LEAST_SAVED_TIME;

    for (enum parser rung = PARSER_RUNS; rung < candidate->rung; rung++) {
        const struct option *option = &candidate->options[rung];
        double own_share = option->priced ? affordable_share(plan, &slow->cost, &option->cost) : 0;
        double saved_time = own_share * (parse_times[candidate->rung] - parse_times[rung]);

        if (saved_time > most_saved_time) {
            most_saved_time = saved_time;
            share = own_share;
            quick = option;
        }
    }

    if (!quick || !budget_is_predictable(plan))
        return (struct schedule){slow->choice, slow->choice, region->end};

    slow->cost.lost_bytes += (int64_t)(share * (double)added_loss_bytes(&slow->cost, &quick->cost));
    slow->cost.excess_time += (int64_t)(share * (double)(quick->cost.excess_time - slow->cost.excess_time));

    struct excerpt part = survey_cheapest_end(region, share);
    return part.begin == region->begin ? (struct schedule){quick->choice, slow->choice, part.end}
                                       : (struct schedule){slow->choice, quick->choice, part.begin};
}

/* The slowest parsers go first: there a byte buys the most time. */
void haste_schedule(struct plan *plan, struct schedule *schedules)
{
    for (enum parser rung = PARSER_LAZY; rung >= PARSER_RUNS; rung--)
        for (size_t i = 0; i < plan->count; i++)
            if (plan->candidates[i].rung == rung)
                schedules[i] = hasten(plan, &plan->candidates[i]);
}
