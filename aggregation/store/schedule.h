/* Which rank stores each chunk of a write, in which round and by which kind of I/O. The same on every rank.
 */
#ifndef AGGREGATION_STORE_SCHEDULE_H
#define AGGREGATION_STORE_SCHEDULE_H

#include "support/numbers.h"

#include <stdbool.h>

/* Where a stored chunk lies. */
struct extent {
    uint64_t offset; /* in the file, user block included */
    uint32_t bytes;  /* 0 if the chunk has never been written */
    uint32_t mask;
};

/* In the order in which one rank's choice overrules another's. */
enum strategy { STRATEGY_BY_THRESHOLD, STRATEGY_LINKED_CHUNK, STRATEGY_MULTI_CHUNK };

struct placement {
    uint64_t chunk;
    struct extent old;
    struct extent fresh;
    uint64_t stored_offset; /* of its new bytes in its owner's memory */
};

struct schedule {
    struct placement *placements; /* in order of owner, and then of chunk */
    size_t chunk_count;
    size_t *firsts; /* where each rank's placements start, and then chunk_count */
    size_t rounds;
    size_t round_chunks; /* the most that a rank owns in a round */
    enum strategy strategy;
    bool strategy_from_list;
    bool strategy_is_open;  /* the store sets it anew for each round, once it knows the extents */
    bool space_is_reserved; /* by the store's prepare_resize() */
};

struct placements {
    struct placement *items;
    size_t count;
};

/* What `rank` owns in a round. */
static inline struct placements schedule_part(const struct schedule *schedule, int rank, size_t round)
{
    const size_t end = schedule->firsts[rank + 1];
    const size_t first = smaller(schedule->firsts[rank] + round * schedule->round_chunks, end);

    return (struct placements){schedule->placements + first, smaller(schedule->round_chunks, end - first)};
}

#endif
