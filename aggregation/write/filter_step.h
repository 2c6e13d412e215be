/* Step 4 of a write: an owner completes its chunks with its own pieces, and filters them. Local. */
#ifndef AGGREGATION_WRITE_FILTER_STEP_H
#define AGGREGATION_WRITE_FILTER_STEP_H

#include "aggregation/exchange/round.h"

/*
 * Sets the write's other threads to work on the round, unless this rank has failed. With one thread,
 * the round's `stored` is not touched before filter_step_join(), and so may be that of the round before.
 */
void filter_step_start(struct round *round, struct failure *failure);

/*
 * Filters on this thread too, until no chunk is left to begin. With one thread that is all of them, and the
 * round's `raw` is then free for the next.
 */
void filter_step_join(struct round *round, struct failure *failure);

/* Waits for the other threads, if any are at work. Each placement then has its size, mask and offset. */
void filter_step_finish(struct round *round, struct failure *failure);

#endif
