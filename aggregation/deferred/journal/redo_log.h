/* The creations and growths of datasets since the last checkpoint, for recovery to repeat. All are local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_REDO_LOG_H
#define AGGREGATION_DEFERRED_JOURNAL_REDO_LOG_H

#include "aggregation/deferred/journal/epoch_log.h"

/* The body of a record, whose offset is the dataset's address. */
struct redo {
    uint64_t shape; /* see journal_record_shape() */
    uint64_t dimensions;
    uint64_t extent[MAX_DIMENSIONS];
    uint64_t max_extent[MAX_DIMENSIONS];
    uint64_t type_bytes, list_bytes;
    char creation[]; /* the type and the creation list as HDF5 encodes them, and the path; or nothing */
};

/* For abandoned journals, after journal_scan_update(). Enters the records among the scan's datasets. */
bool redo_log_load(struct journal *journal, struct failure *failure);

#endif
