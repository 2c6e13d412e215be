/*
 * Who writes how much of each chunk. Lists of claims merge in any order to the same result, and a
 * merged claim is no larger than a single one, so no rank ever holds ranks x chunks of anything.
 */
#ifndef AGGREGATION_PLAN_CLAIMS_H
#define AGGREGATION_PLAN_CLAIMS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { NO_RANK = -1, CLAIMS_VOTES = 8 };

struct claim {
    uint64_t chunk;
    uint64_t bytes; /* from all writers, overlaps counted each time */
    struct share {
        int32_t rank;
        uint32_t bytes;
    } largest[2]; /* the two writers with the most; the second may be NO_RANK */
    uint32_t writers;
    uint32_t prefiltered; /* its one writer holds the chunk as it will be stored */
};

/* In order of chunk. A merge that exceeds the capacity keeps the lowest chunks and sets `overflowed`. */
struct claims {
    uint64_t capacity;
    uint64_t count;
    uint64_t overflowed;
    uint64_t votes[CLAIMS_VOTES]; /* travel with the list, to spare a reduction; a merge takes the maximum */
    struct claim items[];
};

static inline size_t claims_bytes(size_t capacity)
{
    return sizeof(struct claims) + capacity * sizeof(struct claim);
}

/* Adds one rank's claim to a chunk beyond those in the list. */
void claims_append(struct claims *claims, uint64_t chunk, int rank, uint64_t bytes, bool prefiltered);

/* No rank has a claim in both lists. */
void claims_merge(struct claims *into, const struct claims *other);

#endif
