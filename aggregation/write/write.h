/* One collective write, from pieces to bytes in the file. One call runs at a time in a process. */
#ifndef AGGREGATION_WRITE_WRITE_H
#define AGGREGATION_WRITE_WRITE_H

#include "aggregation/request/request.h"

/*
 * Every function here is collective, and gives the same result on every rank, with `failure` agreed.
 * A rank whose `failure` is already set calls it all the same, and makes it fail everywhere; that
 * rank's dataset needs only its first five fields.
 */

/* H5Dwrite. Sets the transfer list's properties that tell how the write was done. */
bool write_collectively(struct dataset *dataset, const struct arguments *arguments, struct failure *failure);

/*
 * Applies this rank's `pieces`, which are in the order of piece_compare() and cut for the present grid.
 * The pieces may be reordered. If a call fails, each chunk is as it was or has all its pieces applied.
 */
bool write_pieces(struct dataset *dataset, struct pieces *pieces, struct source *source,
                  struct failure *failure);

/* H5Dset_extent. */
bool resize_dataset(struct dataset *dataset, const uint64_t *extent, struct failure *failure);

/* Local. Frees the memory and threads that are kept from write to write. */
void engine_release_memory(void);

#endif
