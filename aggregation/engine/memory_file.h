/* HDF5 files that live in memory for the length of one call, where HDF5 does work that it offers no other
 * way. */
#ifndef AGGREGATION_ENGINE_MEMORY_FILE_H
#define AGGREGATION_ENGINE_MEMORY_FILE_H

#include "support/hdf5/real_hdf5.h"

/* An empty file in HDF5's earliest format; or with an `image`, a copy of that. Negative on failure. */
hid_t memory_file_open(void *image, size_t image_bytes, struct failure *failure);

#endif
