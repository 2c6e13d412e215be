/* Step 1 of a write: cuts a selection into pieces of chunks. */
#ifndef AGGREGATION_GEOMETRY_MAPPING_H
#define AGGREGATION_GEOMETRY_MAPPING_H

#include "aggregation/geometry/grid.h"
#include "aggregation/geometry/piece.h"
#include "aggregation/geometry/selection.h"

/*
 * Adds one piece for each chunk that the selection touches, in order of chunk. A piece's place in its
 * source is its place in the sequence of selected elements.
 */
bool mapping_cut(const struct grid *grid, const struct selection *selection, struct pieces *pieces,
                 struct failure *failure);

#endif
