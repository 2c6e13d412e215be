#include "aggregation/held/departure.h"

#include "aggregation/held/parcel.h"

/* With fewer, the other threads run dry while the calling one filters a parcel itself. */
enum { PARCELS_PER_THREAD = 3 };

static uint64_t parcel_cost(const struct held_dataset *held)
{
    return larger(PARCEL_BYTES, hold_chunk_cost(held)) + parcel_room_bytes(held);
}

bool departure_can_overlap(const struct held_dataset *held)
{
    return held->threads > 1 && held->threads * parcel_cost(held) <= hold_budget_bytes(held);
}

/* How many parcels may wait while the program goes on. Under BACKGROUND only BUFFER limits them. */
static size_t most_parcels(const struct held_dataset *held)
{
    if (held->threads == 1)
        return 0;
    return held->dataset->file->settings.background ? SIZE_MAX : (size_t)PARCELS_PER_THREAD * held->threads;
}

static bool store_oldest(struct held_dataset *held, struct failure *failure)
{
    struct parcel *oldest = hold_of(held)->oldest;

    if (parcel_dataset(oldest) == held)
        return parcel_store(oldest, failure);
    parcel_store(oldest, &(struct failure){0});
    return true;
}

static bool exceeds_budget(const struct held_dataset *held, uint64_t more_bytes)
{
    return hold_of(held)->excess_bytes + hold_of(held)->parcel_bytes + more_bytes > hold_budget_bytes(held);
}

/* Resting chunks may fill BUFFER, so one parcel for each thread is always allowed. */
static bool send(struct held_dataset *held, enum held_state state, struct failure *failure)
{
    const struct hold *hold = hold_of(held);

    while (hold->parcel_count >= held->threads && exceeds_budget(held, parcel_room_bytes(held)))
        if (!store_oldest(held, failure))
            return false;
    if (!parcel_send(held, state, failure))
        return false;
    while (hold->parcel_count > most_parcels(held))
        if (!store_oldest(held, failure))
            return false;
    return true;
}

/* Of the datasets that exceed their own caches: one with full chunks, else that with the stalest chunk. */
static struct held_dataset *choose_victim(const struct hold *hold)
{
    struct held_dataset *victim = NULL;
    struct held_dataset *held;

    LIST_FOREACH (held, &hold->datasets, link) {
        if (held->stuck || hold_excess_bytes(held) == 0)
            continue;
        if (held->resting_bytes[HELD_WHOLE] > 0)
            return held;
        if (!victim || TAILQ_FIRST(&held->resting[HELD_PARTIAL])->last_use <
                           TAILQ_FIRST(&victim->resting[HELD_PARTIAL])->last_use)
            victim = held;
    }
    return victim;
}

/* Chunks are evicted a parcel for each thread at a time, so that all threads filter them. */
static bool evict(struct held_dataset *held, uint64_t more_bytes, struct failure *failure)
{
    const struct hold *hold = hold_of(held);

    while (exceeds_budget(held, more_bytes)) {
        const bool must_send = hold->excess_bytes + more_bytes + hold->parcel_count * parcel_cost(held) / 2 >
                                   hold_budget_bytes(held) &&
                               hold->parcel_count < held->threads;
        struct held_dataset *victim = must_send || !hold->oldest ? choose_victim(hold) : NULL;
        if (!victim && !hold->oldest)
            return true;
        if (!(victim ? parcel_send(victim, victim->resting_bytes[HELD_WHOLE] > 0 ? HELD_WHOLE : HELD_PARTIAL,
                                   failure)
                     : store_oldest(held, failure)))
            return false;
    }
    return true;
}

bool departure_make_room(struct held_dataset *held, struct failure *failure)
{
    const uint64_t bytes =
        held->resting_bytes[HELD_PARTIAL] + held->resting_bytes[HELD_WHOLE] + hold_chunk_cost(held);

    return bytes <= held->cache_bytes || evict(held, hold_chunk_cost(held), failure);
}

/* A program that rewrites chunks relies on HDF5's cache, so as many stay as that would keep. */
bool departure_send_full(struct held_dataset *held, struct failure *failure)
{
    while (smaller(held->resting_bytes[HELD_WHOLE], held->rewrites ? hold_excess_bytes(held) : UINT64_MAX) >=
           PARCEL_BYTES)
        if (!send(held, HELD_WHOLE, failure))
            return false;
    return true;
}

bool departure_end_call(struct held_dataset *held, struct failure *failure)
{
    const struct hold *hold = hold_of(held);

    while (hold->oldest && parcel_is_filtered(hold->oldest))
        if (!store_oldest(held, failure))
            return false;
    return evict(held, 0, failure);
}

bool departure_send_all(struct held_dataset *held, bool partial_too, struct failure *failure)
{
    while (held->resting_bytes[HELD_WHOLE] > 0)
        if (!send(held, HELD_WHOLE, failure))
            return false;
    while (partial_too && held->resting_bytes[HELD_PARTIAL] > 0)
        if (!send(held, HELD_PARTIAL, failure))
            return false;
    return true;
}

bool departure_store_parcels(struct held_dataset *held, struct failure *failure)
{
    for (struct parcel *parcel; (parcel = parcel_first_of(held));)
        if (!parcel_store(parcel, failure))
            return false;
    return true;
}
