/*
 * A read of numbers that lie side by side in one cached chunk. HDF5 does that in a microsecond or two, less
 * than it takes to map a request, so this asks HDF5 as little as it can. Local.
 */
#ifndef AGGREGATION_READ_SHORT_READ_H
#define AGGREGATION_READ_SHORT_READ_H

#include "aggregation/request/request.h"

/*
 * For an independent read. False, with nothing done, unless it is such a one. With the default transfer list
 * it raises no HDF5 error.
 */
bool short_read(struct dataset *dataset, const struct arguments *arguments);

#endif
