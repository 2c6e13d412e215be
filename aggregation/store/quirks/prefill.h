/*
 * The chunks of fill values that HDF5 stores by itself: under early allocation when a dataset grows, and
 * under late allocation when its first chunk is stored. HDF5 does not survive a full disk there, so they
 * count towards the space that we reserve. Both functions run on the calling thread.
 */
#ifndef AGGREGATION_STORE_QUIRKS_PREFILL_H
#define AGGREGATION_STORE_QUIRKS_PREFILL_H

#include "aggregation/engine/dataset.h"

/* Local. The file space that HDF5 fills when the dataset grows from `kept` to the extent of its grid. */
uint64_t prefill_for_growth(const struct dataset *dataset, const uint64_t *kept, struct failure *failure);

/* Collective. The file space that HDF5 fills when the dataset's next chunk is stored. */
uint64_t prefill_for_placing(const struct dataset *dataset, struct failure *failure);

#endif
