/* The arguments of a transfer of ours: a box of a dataset's elements, in the file's type. */
#ifndef AGGREGATION_REQUEST_BOX_H
#define AGGREGATION_REQUEST_BOX_H

#include "aggregation/request/request.h"

/* In memory the box starts an array of `shape`. Call box_close() after either of these. */
struct arguments box_open(const struct dataset *dataset, const uint64_t *start, const uint64_t *count,
                          const uint64_t *shape, const void *buffer);

/* What lies within the extent of the raw chunk at `corner`. */
struct arguments box_open_chunk(const struct dataset *dataset, const uint64_t *corner, const void *raw);

void box_close(const struct arguments *arguments);

#endif
