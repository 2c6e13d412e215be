/*
 * How long a cached chunk is trusted. Nearly every change to a stored chunk is made by all the ranks of its
 * file, each of which notes it. But one rank alone can overwrite a chunk by H5Dwrite_chunk if the size stays
 * the same, since that changes no metadata. Where that can happen, a reader compares the stored bytes again
 * once its lease has run out, and the writer does not return before every lease that began earlier has.
 */
#ifndef AGGREGATION_READ_LEASE_H
#define AGGREGATION_READ_LEASE_H

#include "aggregation/engine/dataset.h"

bool lease_is_needed(const struct dataset *dataset);

/* The end of a lease on bytes that are about to be read, by clock_nanoseconds(). */
uint64_t lease_take(const struct dataset *dataset);

/* Whether a cached chunk, which may be NULL, can be used without a look at the file. */
bool lease_trusts(const struct dataset *dataset, const struct cached_chunk *cached);

/* After such a write. */
void lease_outwait(const struct dataset *dataset);

#endif
