/*
 * Parallel HDF5 before 1.10.9 filters a whole chunk of fill values, on every rank, each time a dataset grows,
 * even if it gains no chunk to put them in. For a step appended to deep chunks that costs more than the
 * write.
 */
#ifndef AGGREGATION_STORE_QUIRKS_GROWTH_H
#define AGGREGATION_STORE_QUIRKS_GROWTH_H

#include "aggregation/engine/dataset.h"

/* H5Dset_extent, without that waste. The dataset's grid must be up to date. */
herr_t growth_set_extent(const struct dataset *dataset, const uint64_t *extent);

#endif
