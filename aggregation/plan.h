/* Step 2 of a write: which rank stores each chunk, in which round, and by which kind of I/O. */
#ifndef AGGREGATION_PLAN_H
#define AGGREGATION_PLAN_H

#include "aggregation/claims.h"
#include "aggregation/dataset.h"
#include "aggregation/piece.h"

/* In the order in which one rank's choice overrules another's. */
enum strategy { STRATEGY_BY_THRESHOLD, STRATEGY_LINKED_CHUNK, STRATEGY_MULTI_CHUNK };

/* What the program asked for on its transfer list. Zeroed, it asks for nothing. */
struct io_wish {
    enum strategy strategy;
    uint64_t link_threshold;
};

/* Where and when one of this rank's pieces goes. */
struct route {
    const struct piece *piece;
    uint32_t round;
    int owner;
    bool opens_chunk;  /* it is the first of this rank's pieces of its chunk */
    uint64_t position; /* of its data among all that goes to that owner in that round */
};

struct plan {
    /* The same on every rank. */
    size_t chunk_count;
    size_t rounds;
    size_t round_chunks; /* the most that a rank owns in a round */
    uint64_t *loads;     /* the chunks of each rank, over all rounds */
    enum strategy strategy;
    bool strategy_from_list;

    /* This rank's part. */
    struct claim *owned;  /* in order of chunk */
    struct route *routes; /* in order of round, owner, stamp and chunk */
    size_t route_count;
};

/*
 * Collective. False on every rank if any came with a failure, or if the ranks have different datasets.
 * After true, `failure` may hold a failure of this rank alone, which the caller must have the ranks
 * agree on before it relies on the plan. Call plan_free() whatever the result.
 */
bool plan_make(struct plan *plan, const struct dataset *dataset, const struct pieces *pieces,
               struct io_wish wish, struct failure *failure);
void plan_free(struct plan *plan);

/* How many chunks `rank` owns in a round. */
size_t plan_round_load(const struct plan *plan, int rank, size_t round);

#endif
