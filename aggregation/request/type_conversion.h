/* Type conversion and data transforms between memory and file, done by HDF5 a batch at a time. */
#ifndef AGGREGATION_REQUEST_TYPE_CONVERSION_H
#define AGGREGATION_REQUEST_TYPE_CONVERSION_H

#include "support/hdf5/real_hdf5.h"
#include "support/memory.h"

enum direction { TO_FILE, TO_MEMORY };

struct type_conversion {
    bool needed;
    size_t memory_bytes; /* of an element */
    size_t file_bytes;
    uint8_t *kept; /* NULL, or a flag for each byte of a converted element that must not be copied on */
    size_t batch_elements;
    struct buffer batch; /* converted in place */

    enum direction direction;
    hid_t memory_type;
    hid_t file_type;
    hid_t transfer_list;
    struct buffer background;
    hid_t scratch_file; /* these two only if there is a transform */
    hid_t scratch_dataset;
};

/* `conversion` starts zeroed. Call type_conversion_close() whatever the result. */
bool type_conversion_open(struct type_conversion *conversion, hid_t dataset, hid_t memory_type,
                          hid_t transfer_list, enum direction direction, uint64_t elements,
                          struct failure *failure);
void type_conversion_close(struct type_conversion *conversion);

/* Converts the first `count` elements of the batch. */
bool type_conversion_run(struct type_conversion *conversion, size_t count, struct failure *failure);

#endif
