/* An array that is spread over the ranks, and its way into and out of an HDF5 file. */
#ifndef EXAMPLES_ARRAY_H
#define EXAMPLES_ARRAY_H

#include <hdf5.h>

struct array {
    hid_t type;
    int dims;
    hsize_t shape[H5S_MAX_RANK];
    hsize_t chunk[H5S_MAX_RANK];
    hsize_t start[H5S_MAX_RANK]; /* of this rank's block */
    hsize_t count[H5S_MAX_RANK];
    void *values; /* the block, in row-major order */
};

/* Given the type and shape, chooses chunks of up to 1 MiB and gives this rank a zeroed block of them. */
void array_distribute(struct array *array);

/* Collective. Exits with status 2 and the cause if the dataset cannot be used. */
void array_read(struct array *array, const char *file_name, const char *dataset_name);

/* Collective. Stores it as /values, with shuffle and gzip 4. */
void array_write(const struct array *array, const char *file_name);

#endif
