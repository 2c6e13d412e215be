/* What the paths share of a read. A read is routed, or else left to HDF5 and corrected. */
#ifndef INTERPOSE_PATHS_READING_H
#define INTERPOSE_PATHS_READING_H

#include "interpose/paths/path.h"

/* As a path's read(), where HDF5's own read is right. Meets the other ranks if the read is collective. */
bool reading_route_or_forward(struct call *call, const struct arguments *arguments, struct failure *failure);

/* The same for a dataset whose chunks we store: HDF5 alone would miss pending writes, and can mistake a
 * filter mask. */
bool reading_route_or_correct(struct call *call, const struct arguments *arguments, struct failure *failure);

#endif
