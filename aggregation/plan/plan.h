/* Step 2 of a write: which rank stores each chunk, in which round, and by which kind of I/O. */
#ifndef AGGREGATION_PLAN_PLAN_H
#define AGGREGATION_PLAN_PLAN_H

#include "aggregation/engine/dataset.h"
#include "aggregation/geometry/piece.h"
#include "aggregation/plan/claims.h"
#include "aggregation/store/schedule.h"

/* A chunk in a round can need five: old and stored, raw, new and stored, and the last two for the round
 * before. */
enum { COPIES_PER_CHUNK = 5 };

/* What the program asked for on its transfer list. Zeroed, it asks for nothing. */
struct io_hints {
    enum strategy strategy;
    uint64_t link_threshold;
};

/* Where and when one of this rank's pieces goes. */
struct delivery {
    const struct piece *piece;
    uint32_t round;
    int owner;
    bool opens_chunk;  /* it is the first of this rank's pieces of its chunk */
    uint64_t position; /* of its data among all that goes to that owner in that round */
};

struct plan {
    struct schedule schedule;
    bool began; /* no rank came with a failure, and all have the same dataset */

    /* This rank's part. */
    struct claim *owned; /* in order of chunk */
    size_t owned_count;
    struct delivery *deliveries; /* in order of round, owner, stamp and chunk */
    size_t delivery_count;
};

/*
 * Collective. False on every rank if any came with a failure, or if the ranks have different datasets.
 * After true, `failure` may hold a failure of this rank alone, which the caller must have the ranks
 * agree on before it relies on the plan. Call plan_free() whatever the result.
 */
bool plan_make(struct plan *plan, const struct dataset *dataset, const struct pieces *pieces,
               struct io_hints hints, struct failure *failure);
void plan_free(struct plan *plan);

#endif
