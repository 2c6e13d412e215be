/* One routed read, from the program's arguments to its buffer. */
#ifndef AGGREGATION_READ_READ_H
#define AGGREGATION_READ_READ_H

#include "aggregation/request/request.h"

enum read_outcome {
    READ_DONE,
    READ_FAILED,
    READ_LEFT_TO_HDF5, /* which has to do all of it, independently */
};

/* For an independent read: true if it is seen at a glance that HDF5 does it better. Raises no HDF5 error. */
bool read_is_left_to_hdf5(struct dataset *dataset, const struct arguments *arguments);

/*
 * H5Dread. If it is `collective`, it waits a bounded time for the other ranks. If all come, they may share
 * out the decoding, and a failure is agreed. If not, this rank reads by itself. Only a collective read
 * fails: HDF5 is the judge of what any other cannot decode.
 */
enum read_outcome read_dataset(struct dataset *dataset, const struct arguments *arguments, bool collective,
                               struct failure *failure);

#endif
