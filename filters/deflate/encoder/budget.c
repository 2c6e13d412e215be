#include "filters/deflate/encoder/budget.h"

/*
 * Thousandths of the output, by level. The rest of the promised 3% covers the error of the estimates, which
 * grows with the depth of zlib's search. At level 4 the lazy parser is itself about 1% ahead of zlib.
 */
static const int64_t allowances[] = {[1] = 18, [2] = 18, [3] = 16, [4] = 22, [5] = 16, [6] = 14};

/* In a predictable plan the estimates run about 2% high: they leave out most of what runs gain on zlib. */
enum { CREDIT_PER_MILLE = 13 };

enum { READ_EXCESS_PERCENT = 9 }; /* of the promised 10% */

int64_t budget_allowance_bytes(const struct chooser *chooser, int64_t out_bytes)
{
    return out_bytes * allowances[chooser->parsers->level] / 1000;
}

bool budget_is_predictable(const struct plan *plan)
{
    const struct region *region = plan->candidates[0].region;

    return plan->chooser->is_shuffled && region->end - region->begin >= MIN_PLANNED_BYTES &&
           plan->out_bytes > (int64_t)plan->chooser->planned_bytes / 8 &&
           plan->chooser->parsers->level > MAX_HASTY_LEVEL;
}

struct account budget_total(const struct plan *plan)
{
    struct account total = plan->chooser->spent;

    for (const struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++) {
        total.lost_bytes += each->options[each->rung].cost.lost_bytes;
        total.stored_bytes += each->options[each->rung].cost.stored_bytes;
        total.excess_time += each->options[each->rung].cost.excess_time;
    }
    return total;
}

/* A gain that a trial has found is in the estimates already. */
static int64_t credit_bytes(const struct plan *plan)
{
    int64_t bytes = plan->out_bytes * CREDIT_PER_MILLE / 1000;

    for (const struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++)
        if (each->options[each->rung].cost.lost_bytes < 0)
            bytes += each->options[each->rung].cost.lost_bytes;
    return bytes > 0 && budget_is_predictable(plan) ? bytes : 0;
}

int64_t budget_spare_bytes(const struct plan *plan)
{
    return budget_allowance_bytes(plan->chooser, plan->out_bytes) + credit_bytes(plan) -
           budget_total(plan).lost_bytes;
}

/* The rest of the chunk dilutes an excess: every byte is copied, and a coded one takes about two literals. */
int64_t budget_spare_read_time(const struct plan *plan)
{
    struct account total = budget_total(plan);
    int64_t time = (plan->out_bytes - total.stored_bytes) * 2 * LITERAL_TIME +
                   (int64_t)plan->chooser->in_bytes * FAR_BYTE_TIME;

    for (const struct candidate *each = plan->candidates; each < plan->candidates + plan->count; each++)
        time += each->best.read_time - each->best.bytes * 2 * LITERAL_TIME;
    return time * READ_EXCESS_PERCENT / 100 - total.excess_time;
}
