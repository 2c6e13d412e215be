/* H5Dset_extent in parallel HDF5 before 1.10.9, without its hang on a shrink and its waste on growth. */
#ifndef AGGREGATION_STORE_QUIRKS_OLD_RESIZE_H
#define AGGREGATION_STORE_QUIRKS_OLD_RESIZE_H

#include "aggregation/engine/dataset.h"

/* Collective. The dataset's grid must be up to date. */
herr_t old_resize(const struct dataset *dataset, const uint64_t *extent);

#endif
