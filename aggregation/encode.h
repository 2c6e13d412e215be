/* Step 4 of a write: an owner completes its chunks with its own pieces, and filters them. Local. */
#ifndef AGGREGATION_ENCODE_H
#define AGGREGATION_ENCODE_H

#include "aggregation/round.h"

struct encode {
    struct write *write;
    struct round *round;
    bool started; /* other threads are at work */
};

/*
 * Sets the write's other threads to work on the round, unless this rank has failed. With one thread,
 * the round's `stored` is not touched before encode_finish(), and so may be that of the round before.
 */
void encode_start(struct encode *encode, struct write *write, struct round *round, struct failure *failure);

/* Sets each record's stored_offset, and the size and mask of its fresh extent. */
void encode_finish(struct encode *encode, struct failure *failure);

#endif
