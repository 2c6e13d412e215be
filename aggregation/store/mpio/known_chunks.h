/*
 * What we know of a dataset's chunks without asking HDF5: where we put those that we stored, and that a
 * dataset that we saw created has no others. Every rank sees every chunk stored, so all know the same.
 */
#ifndef AGGREGATION_STORE_MPIO_KNOWN_CHUNKS_H
#define AGGREGATION_STORE_MPIO_KNOWN_CHUNKS_H

#include "aggregation/geometry/grid.h"
#include "aggregation/store/schedule.h"
#include "support/map.h"
#include "support/memory.h"

/* What a rank has lost track of, from least to most. The ranks take the most before they rely on it. */
enum lost_track { LOST_NOTHING, LOST_EXTENTS, LOST_EVERYTHING };

/* Zeroed, it knows nothing. */
struct known_chunks {
    enum lost_track lost;
    struct map extents; /* by a hash of the corner, since a chunk's index changes with the extent */
    struct arena arena;
    bool since_creation; /* no chunk past `furthest`, in row-major order, has been written */
    bool has_furthest;
    uint64_t furthest[MAX_DIMENSIONS];
};

/* False if only HDF5 can tell. */
bool known_chunks_find(const struct known_chunks *known, const struct grid *grid, const uint64_t *corner,
                       struct extent *extent);

/* `room` is how many more extents all the datasets of the file may hold. Running out sets `lost`. */
void known_chunks_enter(struct known_chunks *known, const struct grid *grid, const uint64_t *corner,
                        const struct extent *extent, size_t *room);

/* Forgets that much, frees its memory, and resets `lost`. */
void known_chunks_forget(struct known_chunks *known, enum lost_track lost, size_t *room);

#endif
