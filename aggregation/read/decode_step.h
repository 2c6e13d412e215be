/* Stored chunks become raw ones, by way of the cache, and this rank's own pieces are delivered. Local. */
#ifndef AGGREGATION_READ_DECODE_STEP_H
#define AGGREGATION_READ_DECODE_STEP_H

#include "aggregation/read/reading.h"

bool decode_step_run(struct reading *reading, struct wanted_chunk *wanted, size_t count,
                     struct failure *failure);

/* The same, and each `raw` stays good until the next call. That may take memory for all of them. */
bool decode_step_run_and_hold(struct reading *reading, struct wanted_chunk *wanted, size_t count,
                              struct failure *failure);

/* Whether the cache has the chunk. If so, it stays there until the read ends. */
bool decode_step_is_spared(const struct reading *reading, uint64_t chunk);

/* Roughly what it takes one thread to read and decode a chunk of that stored size. */
uint64_t decode_step_nanoseconds(const struct dataset *dataset, uint64_t stored_bytes);

#endif
