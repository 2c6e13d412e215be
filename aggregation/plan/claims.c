#include "aggregation/plan/claims.h"

#include "support/numbers.h"

void claims_append(struct claims *claims, uint64_t chunk, int rank, uint64_t bytes, bool prefiltered)
{
    if (claims->count == claims->capacity) {
        claims->overflowed = true;
        return;
    }
    claims->items[claims->count++] = (struct claim){
        .chunk = chunk,
        .bytes = bytes,
        .largest = {{rank, (uint32_t)smaller(bytes, UINT32_MAX)}, {NO_RANK, 0}},
        .writers = 1,
        .prefiltered = prefiltered,
    };
}

/* Ties go by a hash, so that ranks with equal shares of many chunks each come first in some. */
static bool outranks(uint64_t chunk, struct share a, struct share b)
{
    if (a.rank == NO_RANK || b.rank == NO_RANK)
        return a.rank != NO_RANK;
    if (a.bytes != b.bytes)
        return a.bytes > b.bytes;
    uint64_t seed = hash_mix(0, chunk);
    return hash_mix(seed, (uint64_t)a.rank) > hash_mix(seed, (uint64_t)b.rank);
}

static struct claim combine(const struct claim *a, const struct claim *b)
{
    bool a_leads = outranks(a->chunk, a->largest[0], b->largest[0]);
    struct claim both = a_leads ? *a : *b;
    struct share rival = a_leads ? b->largest[0] : a->largest[0];

    if (outranks(a->chunk, rival, both.largest[1]))
        both.largest[1] = rival;
    both.bytes = a->bytes + b->bytes;
    both.writers = a->writers + b->writers;
    both.prefiltered = false;
    return both;
}

void claims_merge(struct claims *into, const struct claims *other)
{
    /* Finds how much of each list fits, then merges from the top down, which needs no other memory. */
    size_t ours = 0;
    size_t theirs = 0;
    size_t merged = 0;
    for (; merged < into->capacity && (ours < into->count || theirs < other->count); merged++) {
        uint64_t a = ours < into->count ? into->items[ours].chunk : UINT64_MAX;
        uint64_t b = theirs < other->count ? other->items[theirs].chunk : UINT64_MAX;
        ours += a <= b;
        theirs += b <= a;
    }
    into->overflowed |= other->overflowed || ours < into->count || theirs < other->count;
    into->count = merged;
    for (size_t i = 0; i < CLAIMS_VOTES; i++)
        into->votes[i] = larger(into->votes[i], other->votes[i]);

    while (theirs > 0) {
        const struct claim *b = &other->items[theirs - 1];
        int order = ours > 0 ? compare(into->items[ours - 1].chunk, b->chunk) : -1;
        into->items[--merged] = order < 0   ? *b
                                : order > 0 ? into->items[ours - 1]
                                            : combine(&into->items[ours - 1], b);
        ours -= order >= 0;
        theirs -= order <= 0;
    }
}
