/* Step 5 of a write: every rank enters every chunk of a round in HDF5's index, so their metadata stays alike.
 */
#ifndef AGGREGATION_STORE_MPIO_COMMIT_H
#define AGGREGATION_STORE_MPIO_COMMIT_H

#include "aggregation/store/mpio/chunk_index.h"

/* Starts zeroed but for the first three fields. */
struct commit {
    const struct dataset *dataset;
    const struct schedule *schedule;
    bool space_is_reserved; /* the caller has seen to it */

    uint64_t doubt; /* an enum ledger_doubt: the most of any rank */
    int *counts;
    int *starts;
    uint64_t prefill_bytes; /* that HDF5 will add to the next round */
    bool damaged;           /* the index may point at chunks that were never written */
};

/* Collective. False on every rank if any has failed. Call commit_close() whatever the result. */
bool commit_open(struct commit *commit, struct failure *failure);
void commit_close(struct commit *commit);

/* Collective. Sets each placement's `old`. A failure is this rank's alone. */
void commit_find(struct commit *commit, struct failure *failure);

/*
 * Collective. Shares the sizes and masks of the round's fresh extents, and sets their offsets. If any rank
 * has failed before, or the chunks will not fit on the disk, it changes nothing. `failure` is agreed.
 */
bool commit_round(struct commit *commit, size_t round, struct failure *failure);

#endif
