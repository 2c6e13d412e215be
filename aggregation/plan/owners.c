#include "aggregation/plan/owners.h"

#include <stdlib.h>

/*
 * Chunks choose their owner in order of what it would cost to deny them their largest writer. That
 * cost is sorted into classes, four to each power of two, which keeps the whole assignment linear.
 */
enum { CLASS_BITS = 2, CLASSES = 33 << CLASS_BITS };

/* Every rank takes `least` chunks, and `spare` ranks may still take one more. */
struct quota {
    size_t *loads;
    size_t least;
    size_t spare;
};

static bool take(struct quota *quota, int rank)
{
    if (rank == NO_RANK || quota->loads[rank] >= quota->least + (quota->spare > 0))
        return false;
    if (quota->loads[rank]++ == quota->least)
        quota->spare--;
    return true;
}

/* Class 0 has the most to lose. */
static size_t regret_class(const struct claim *claim)
{
    uint64_t regret = (uint64_t)(claim->largest[0].bytes - claim->largest[1].bytes) + 1;
    unsigned power = 63 - (unsigned)__builtin_clzll(regret);
    uint64_t fraction = (regret << CLASS_BITS >> power) % (1U << CLASS_BITS);
    return CLASSES - 1 - ((power << CLASS_BITS) + fraction);
}

/* Lists the chunks that need filtering, and gives their number. */
static size_t order_by_regret(const struct claims *claims, uint32_t *order)
{
    size_t starts[CLASSES + 1] = {0};

    for (size_t i = 0; i < claims->count; i++)
        starts[regret_class(&claims->items[i]) + 1] += !claims->items[i].prefiltered;
    for (size_t c = 1; c <= CLASSES; c++)
        starts[c] += starts[c - 1];
    for (size_t i = 0; i < claims->count; i++)
        if (!claims->items[i].prefiltered)
            order[starts[regret_class(&claims->items[i])]++] = (uint32_t)i;
    return starts[CLASSES];
}

static void balance(const struct claims *claims, int ranks, uint32_t *order, size_t *loads, int *owners)
{
    const size_t work = order_by_regret(claims, order);
    struct quota quota = {loads, work / (size_t)ranks, work % (size_t)ranks};

    for (size_t i = 0; i < work; i++) {
        const struct share *largest = claims->items[order[i]].largest;
        if (!take(&quota, largest[0].rank))
            owners[order[i]] = take(&quota, largest[1].rank) ? largest[1].rank : NO_RANK;
    }

    /* The rest go to the ranks with room in consecutive runs, so that each has few ranks to talk to. */
    int rank = 0;
    for (size_t i = 0; i < claims->count; i++)
        if (owners[i] == NO_RANK) {
            while (!take(&quota, rank))
                rank++;
            owners[i] = rank;
        }
}

bool owners_assign(const struct claims *claims, int ranks, enum owner_policy policy, int *owners,
                   struct failure *failure)
{
    for (size_t i = 0; i < claims->count; i++)
        owners[i] = claims->items[i].largest[0].rank;
    if (policy == OWNER_WRITER || ranks == 1)
        return true;

    uint32_t *order = failure_calloc(failure, claims->count, sizeof *order);
    size_t *loads = failure_calloc(failure, (size_t)ranks, sizeof *loads);
    bool assigned = order && loads;
    if (assigned)
        balance(claims, ranks, order, loads, owners);
    free(order);
    free(loads);
    return assigned;
}

const char *owners_reason(const struct claim *claim, int owner)
{
    if (claim->prefiltered)
        return "prefiltered";
    if (owner == claim->largest[0].rank)
        return claim->writers == 1 ? "only-writer" : "most-bytes";
    return owner == claim->largest[1].rank ? "second-most-bytes" : "balance";
}
