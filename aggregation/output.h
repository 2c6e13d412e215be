/* Step 6 of a write: owners write their stored chunks where the commit put them. */
#ifndef AGGREGATION_OUTPUT_H
#define AGGREGATION_OUTPUT_H

#include "aggregation/round.h"

struct output {
    struct write *write;
    struct stretch *stretches; /* in order of place in the file */
    size_t count;
};

/* Local. Allocates beforehand, since nothing may fail between a commit and its write. */
bool output_open(struct output *output, struct write *write, struct failure *failure);
void output_close(struct output *output);

/* Collective under linked-chunk I/O. A failure is this rank's alone. */
void output_round(struct output *output, const struct round *round, struct failure *failure);

#endif
