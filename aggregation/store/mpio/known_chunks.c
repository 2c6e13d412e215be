#include "aggregation/store/mpio/known_chunks.h"

#include "support/numbers.h"

#include <string.h>

static bool is_past_furthest(const struct known_chunks *known, const struct grid *grid,
                             const uint64_t *corner)
{
    for (unsigned d = 0; known->has_furthest && d < grid->dimensions; d++)
        if (corner[d] != known->furthest[d])
            return corner[d] > known->furthest[d];
    return !known->has_furthest;
}

bool known_chunks_find(const struct known_chunks *known, const struct grid *grid, const uint64_t *corner,
                       struct extent *extent)
{
    if (known->since_creation && is_past_furthest(known, grid, corner)) {
        *extent = (struct extent){0};
        return true;
    }
    const struct extent *entry = map_get(&known->extents, grid_hash(grid, 0, corner));
    if (entry)
        *extent = *entry;
    return entry;
}

void known_chunks_enter(struct known_chunks *known, const struct grid *grid, const uint64_t *corner,
                        const struct extent *extent, size_t *room)
{
    const uint64_t key = grid_hash(grid, 0, corner);
    struct extent *entry = map_get(&known->extents, key);

    if (is_past_furthest(known, grid, corner)) {
        memcpy(known->furthest, corner, grid->dimensions * sizeof *corner);
        known->has_furthest = true;
    }
    if (!entry) {
        entry = *room > 0 ? arena_allocate(&known->arena, sizeof *entry, NULL) : NULL;
        if (!entry || !map_add(&known->extents, key, entry, NULL)) {
            known->lost = larger(known->lost, LOST_EXTENTS);
            return;
        }
        --*room;
    }
    *entry = *extent;
}

void known_chunks_forget(struct known_chunks *known, enum lost_track lost, size_t *room)
{
    if (lost >= LOST_EXTENTS) {
        *room += known->extents.count;
        map_free(&known->extents, NULL);
        arena_free(&known->arena);
    }
    known->since_creation &= lost < LOST_EVERYTHING;
    known->lost = LOST_NOTHING;
}
