/*
 * What we know of a dataset's chunks without asking HDF5: where we put those that we stored, and that a
 * dataset that we saw created has no others. Every rank sees every chunk stored, so all know the same.
 */
#ifndef AGGREGATION_STORE_MPIO_LEDGER_H
#define AGGREGATION_STORE_MPIO_LEDGER_H

#include "aggregation/geometry/grid.h"
#include "aggregation/store/schedule.h"
#include "support/map.h"
#include "support/memory.h"

/* What a rank has lost track of, from least to most. The ranks settle on the most before they rely on it. */
enum ledger_doubt { DOUBT_NOTHING, DOUBT_EXTENTS, DOUBT_EVERYTHING };

/* Zeroed, it knows nothing. */
struct ledger {
    enum ledger_doubt doubt;
    struct map extents; /* by a hash of the corner, since a chunk's index changes with the extent */
    struct arena arena;
    bool since_creation; /* no chunk past `furthest`, in row-major order, has been written */
    bool has_furthest;
    uint64_t furthest[MAX_DIMENSIONS];
};

/* False if only HDF5 can tell. */
bool ledger_find(const struct ledger *ledger, const struct grid *grid, const uint64_t *corner,
                 struct extent *extent);

/* `room` is how many more extents all the ledgers that share it may hold. Running out raises the doubt. */
void ledger_enter(struct ledger *ledger, const struct grid *grid, const uint64_t *corner,
                  const struct extent *extent, size_t *room);

/* Forgets what is in doubt, frees its memory, and leaves no doubt. */
void ledger_forget(struct ledger *ledger, enum ledger_doubt doubt, size_t *room);

#endif
