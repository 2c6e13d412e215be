/* Step 5 of a write: every rank enters every chunk of a round in HDF5's index, so that all stay alike. */
#ifndef AGGREGATION_STORE_MPIO_PLACING_H
#define AGGREGATION_STORE_MPIO_PLACING_H

#include "aggregation/store/mpio/chunk_index.h"

struct placing {
    const struct dataset *dataset;
    struct schedule *schedule;
    enum lost_track lost;   /* the most of any rank */
    uint64_t prefill_bytes; /* that HDF5 will add to the next round */
    bool damaged;

    /* For step 6, allocated beforehand, since nothing may fail between placing a chunk and writing it. */
    struct io_range {
        uint64_t in_file;
        size_t in_memory;
        size_t bytes;
    } * ranges; /* that are consecutive in both places, in order of place in the file */
    size_t range_count;

    uint64_t votes[]; /* for the one reduction that shares a round */
};

/* As struct store has them. */
struct placing *placing_begin(const struct dataset *dataset, struct schedule *schedule,
                              struct failure *failure);
void placing_find(struct placing *placing, struct failure *failure);
bool placing_run(struct placing *placing, size_t round, struct failure *failure);
bool placing_end(struct placing *placing);

#endif
