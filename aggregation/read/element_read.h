/*
 * A read of one number from a cached chunk. HDF5 does that in a few microseconds, less than it takes to map a
 * request, so this asks HDF5 as little as it can. Local.
 */
#ifndef AGGREGATION_READ_ELEMENT_READ_H
#define AGGREGATION_READ_ELEMENT_READ_H

#include "aggregation/request/request.h"

/* For an independent read. False, with nothing done, unless it is such a one. */
bool element_read(struct dataset *dataset, const struct arguments *arguments);

#endif
