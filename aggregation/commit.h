/* Step 5 of a write: every rank enters every chunk of a round in HDF5's index, so that their metadata stays
 * alike. */
#ifndef AGGREGATION_COMMIT_H
#define AGGREGATION_COMMIT_H

#include "aggregation/round.h"

struct commit {
    struct write *write;
    struct commit_entry *entries; /* of all ranks, in order of rank */
    int *counts;
    int *starts;
    uint64_t prefill_bytes; /* that HDF5 will add to the next round */
    bool space_is_reserved; /* the caller has seen to it */
};

/* Local. Call commit_close() whatever the result. */
bool commit_open(struct commit *commit, struct write *write, struct failure *failure);
void commit_close(struct commit *commit);

/*
 * Collective. Sets the offsets of the records' fresh extents. If any rank has failed before, or the
 * chunks will not fit on the disk, it changes nothing. `failure` is agreed.
 */
bool commit_round(struct commit *commit, struct round *round, struct failure *failure);

#endif
