/* Runs a pipeline for which we have no codecs through HDF5 itself, in a one-chunk dataset in memory. */
#ifndef AGGREGATION_FILTERING_HDF5_FILTERS_H
#define AGGREGATION_FILTERING_HDF5_FILTERS_H

#include "aggregation/engine/dataset.h"

/* Starts zeroed, and opens on first use. */
struct hdf5_filters {
    hid_t file;
    hid_t type;
};

/* As chunk_filter_encode() and chunk_filter_decode(). */
bool hdf5_filters_encode(struct hdf5_filters *hdf5_filters, const struct dataset *dataset, const void *raw,
                         struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                         struct failure *failure);
bool hdf5_filters_decode(struct hdf5_filters *hdf5_filters, const struct dataset *dataset, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure);
void hdf5_filters_close(struct hdf5_filters *hdf5_filters);

#endif
