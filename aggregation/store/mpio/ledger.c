#include "aggregation/store/mpio/ledger.h"

#include "support/numbers.h"

#include <string.h>

static bool is_past_furthest(const struct ledger *ledger, const struct grid *grid, const uint64_t *corner)
{
    for (unsigned d = 0; ledger->has_furthest && d < grid->dimensions; d++)
        if (corner[d] != ledger->furthest[d])
            return corner[d] > ledger->furthest[d];
    return !ledger->has_furthest;
}

bool ledger_find(const struct ledger *ledger, const struct grid *grid, const uint64_t *corner,
                 struct extent *extent)
{
    if (ledger->since_creation && is_past_furthest(ledger, grid, corner)) {
        *extent = (struct extent){0};
        return true;
    }
    const struct extent *known = map_get(&ledger->extents, grid_hash(grid, 0, corner));
    if (known)
        *extent = *known;
    return known;
}

void ledger_enter(struct ledger *ledger, const struct grid *grid, const uint64_t *corner,
                  const struct extent *extent, size_t *room)
{
    const uint64_t key = grid_hash(grid, 0, corner);
    struct extent *known = map_get(&ledger->extents, key);

    if (is_past_furthest(ledger, grid, corner)) {
        memcpy(ledger->furthest, corner, grid->dimensions * sizeof *corner);
        ledger->has_furthest = true;
    }
    if (!known) {
        known = *room > 0 ? arena_allocate(&ledger->arena, sizeof *known, NULL) : NULL;
        if (!known || !map_add(&ledger->extents, key, known, NULL)) {
            ledger->doubt = larger(ledger->doubt, DOUBT_EXTENTS);
            return;
        }
        --*room;
    }
    *known = *extent;
}

void ledger_forget(struct ledger *ledger, enum ledger_doubt doubt, size_t *room)
{
    if (doubt >= DOUBT_EXTENTS) {
        *room += ledger->extents.count;
        map_free(&ledger->extents, NULL);
        arena_free(&ledger->arena);
    }
    ledger->since_creation &= doubt < DOUBT_EVERYTHING;
    ledger->doubt = DOUBT_NOTHING;
}
