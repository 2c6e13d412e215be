/* A collective read to which all ranks have come: each chunk is decoded by one owner, unless that is slower.
 */
#ifndef AGGREGATION_READ_SHARED_READ_H
#define AGGREGATION_READ_SHARED_READ_H

#include "aggregation/read/file_reads.h"
#include "aggregation/read/reading.h"

/* Local. What decoding for itself would take this rank: in all, and for one chunk that is not cached. */
uint64_t shared_read_estimate(const struct reading *reading, uint64_t *chunk_nanoseconds);

/*
 * Collective. False on every rank, with nothing delivered, if the ranks had better decode for themselves.
 * After true, a failure may still be this rank's alone.
 */
bool shared_read_try(struct reading *reading, const struct read_votes *agreed, struct failure *failure);

#endif
