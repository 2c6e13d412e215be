/*
 * H5Dset_extent. A new extent can change the contents of chunks on its boundary: a shrink resets their
 * outer part to the fill value, and under raw edges a chunk may start or stop being filtered.
 * Parallel HDF5 has every rank rewrite those chunks through its own cache, unsynchronised, so that one
 * rank can overwrite what another has yet to read, and the ranks' free space can drift apart.
 *
 * So we never let it: the ranks share out those chunks and make their new versions, HDF5 drops them by
 * shrinking to a multiple of the chunk shape, and after growing to the extent asked for we store them again.
 */
#ifndef AGGREGATION_WRITE_RESIZE_H
#define AGGREGATION_WRITE_RESIZE_H

#include "aggregation/engine/dataset.h"

/* Collective, in the way that write.h describes. The dataset's grid must be up to date. */
bool resize_dataset(struct dataset *dataset, const uint64_t *extent, struct failure *failure);

#endif
