/* Whether the pieces of a chunk overwrite all of it, and whether their order matters. */
#ifndef AGGREGATION_GEOMETRY_COVERAGE_H
#define AGGREGATION_GEOMETRY_COVERAGE_H

#include "aggregation/geometry/piece.h"

struct coverage {
    bool complete; /* every element inside the extent is wholly written, overlaps counted once */
    bool disjoint; /* it is known that no two pieces write the same element */
};

/*
 * `inside_elements` of the chunk's `chunk_elements` lie inside the extent, as do all the pieces, none of
 * which is prefiltered. `bitmap` is working memory.
 */
bool coverage_measure(const struct piece *pieces, size_t count, uint64_t chunk_elements,
                      uint64_t inside_elements, struct buffer *bitmap, struct coverage *coverage,
                      struct failure *failure);

/* True if this one piece is known to make everything before it irrelevant. */
bool coverage_is_total(const struct piece *piece, uint64_t inside_elements);

/*
 * `pieces` are the last that were written to the chunk, in order of application. If they overwrite all of
 * `wanted`, this moves those that still show in it to the end, in order, and gives their number. Otherwise,
 * and on failure, it gives 0 and leaves the pieces of no use.
 */
size_t coverage_select(const struct piece *wanted, struct piece *pieces, size_t count,
                       uint64_t chunk_elements, struct buffer *bitmap, struct failure *failure);

#endif
