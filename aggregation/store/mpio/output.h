/* Step 6 of a write: owners write their stored chunks where the commit put them. */
#ifndef AGGREGATION_STORE_MPIO_OUTPUT_H
#define AGGREGATION_STORE_MPIO_OUTPUT_H

#include "aggregation/engine/dataset.h"
#include "aggregation/store/schedule.h"

/* Starts zeroed but for the first two fields. */
struct output {
    const struct dataset *dataset;
    const struct schedule *schedule;
    struct stretch *stretches; /* in order of place in the file */
    size_t count;
    bool damaged; /* a chunk that the index points at was not written */
};

/* Local. Allocates beforehand, since nothing may fail between a commit and its write. */
bool output_open(struct output *output, struct failure *failure);
void output_close(struct output *output);

/* Collective under linked-chunk I/O. A failure is this rank's alone. */
void output_round(struct output *output, size_t round, const unsigned char *stored, struct failure *failure);

#endif
