/* Which of a chunk's newest pieces a read needs, if they hide all that came before them. */
#ifndef AGGREGATION_GEOMETRY_OVERLAY_COVER_H
#define AGGREGATION_GEOMETRY_OVERLAY_COVER_H

#include "aggregation/geometry/piece.h"

/*
 * `pieces` are the last that were written to the chunk, in order of application. If they overwrite all of
 * `wanted`, this moves those that still show in it to the end, in order, and gives their number. Otherwise,
 * and on failure, it gives 0 and leaves the pieces of no use. `bitmap` is working memory.
 */
size_t overlay_cover(const struct piece *wanted, struct piece *pieces, size_t count, uint64_t chunk_elements,
                     struct buffer *bitmap, struct failure *failure);

#endif
