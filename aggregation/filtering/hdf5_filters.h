/* Runs a pipeline for which we have no codecs through HDF5 itself, in a one-chunk dataset in memory. */
#ifndef AGGREGATION_FILTERING_HDF5_FILTERS_H
#define AGGREGATION_FILTERING_HDF5_FILTERS_H

#include "aggregation/engine/dataset.h"

/* Starts zeroed, and opens on first use. */
struct foreign {
    hid_t file;
    hid_t type;
};

/* As coder_encode() and coder_decode(). */
bool foreign_encode(struct foreign *foreign, const struct dataset *dataset, const void *raw,
                    struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                    struct failure *failure);
bool foreign_decode(struct foreign *foreign, const struct dataset *dataset, const void *stored,
                    size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure);
void foreign_close(struct foreign *foreign);

#endif
