/* A change of extent in an MPI-IO file, where HDF5 alone would have every rank rewrite the boundary. */
#ifndef INTERPOSE_PATHS_RESIZING_H
#define INTERPOSE_PATHS_RESIZING_H

#include "interpose/paths/path.h"

/* Collective. As a path's resize(). */
bool resizing_together(struct call *call, const uint64_t *asked, bool only_grow, struct failure *failure);

#endif
