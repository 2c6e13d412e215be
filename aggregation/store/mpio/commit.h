/* Step 5 of a write: every rank enters every chunk of a round in HDF5's index, so their metadata stays alike.
 */
#ifndef AGGREGATION_STORE_MPIO_COMMIT_H
#define AGGREGATION_STORE_MPIO_COMMIT_H

#include "aggregation/store/mpio/chunk_index.h"

struct commit {
    const struct dataset *dataset;
    struct schedule *schedule;
    enum ledger_doubt doubt; /* the most of any rank */
    int *counts;
    int *starts;
    uint64_t prefill_bytes; /* that HDF5 will add to the next round */
    bool damaged;

    /* For step 6, allocated beforehand, since nothing may fail between a commit and its write. */
    struct stretch {
        uint64_t in_file;
        size_t in_memory;
        size_t bytes;
    } * stretches; /* that are consecutive in both places, in order of place in the file */
    size_t stretch_count;
};

/* As struct store has them. */
struct commit *commit_begin(const struct dataset *dataset, struct schedule *schedule,
                            struct failure *failure);
void commit_find(struct commit *commit, struct failure *failure);
bool commit_place(struct commit *commit, size_t round, struct failure *failure);
bool commit_end(struct commit *commit);

#endif
