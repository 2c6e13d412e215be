/*
 * A dataset's chunk index: where chunks are, and where HDF5 puts new ones.
 *
 * Even a lookup changes HDF5's metadata cache, and can start its flush, with barriers. So whatever is marked
 * collective here is called by every rank, for every chunk, in one order, and a failure stops none of it.
 */
#ifndef AGGREGATION_STORE_MPIO_CHUNK_INDEX_H
#define AGGREGATION_STORE_MPIO_CHUNK_INDEX_H

#include "aggregation/engine/dataset.h"
#include "aggregation/store/schedule.h"

/* Local. Notes a dataset that has just been created, and whether HDF5 fills its chunks unasked. */
void chunk_index_note_creation(struct file *file, uint64_t address, bool allocated_early);
bool chunk_index_is_allocated_early(const struct dataset *dataset);

/* Local. Forgets what we knew of the chunks at `address`, or with 0 anywhere, since HDF5 may change them. */
void chunk_index_doubt(struct file *file, uint64_t address);

void chunk_index_close(struct file *file);

/* Local. Allocates what the collective functions need, and gives what the ranks must take the maximum of. */
enum ledger_doubt chunk_index_prepare(const struct dataset *dataset, struct failure *failure);

/* Collective. Sets each `old`, asking HDF5 only for those that the ledger lacks. `doubt` is that maximum;
 * since then it may have grown, but only on all ranks. */
void chunk_index_find(const struct dataset *dataset, enum ledger_doubt doubt, struct placement *placements,
                      size_t count, struct failure *failure);

/* Asks HDF5. Collective, unless the program's own call would have looked this chunk up on this rank. */
bool chunk_index_locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                        struct failure *failure);

/* Local. */
bool chunk_index_read(const struct dataset *dataset, const struct extent *extent, void *out,
                      struct failure *failure);

/* False if the chunk index or this HDF5 cannot take a stored chunk of that size. */
bool chunk_index_check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure);

/* What the chunk index may take in the file for one more chunk. */
uint64_t chunk_index_index_bytes(const struct dataset *dataset);

/* Collective. Enters the size and mask of `fresh`, and sets its offset. */
bool chunk_index_place(const struct dataset *dataset, struct placement *placement, struct failure *failure);

/* Collective. Leaves the file and HDF5's caches as HDF5's own collective write would, or better. */
void chunk_index_settle(const struct dataset *dataset, bool wrote, struct failure *failure);

/*
 * H5Dwrite_chunk leaves the chunk's previous filter mask in a one-entry cache, which in a parallel file
 * only the next such call replaces. While that may be wrong, HDF5 cannot be trusted to read the dataset,
 * and chunk_index_locate() corrects the mask. The answer is the same on every rank.
 */
bool chunk_index_has_stale_mask(const struct dataset *dataset);

/* After chunk_index_prepare() and the program's own H5Dwrite_chunk with `mask`, over `old`. */
void chunk_index_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                                   uint32_t mask);

/* After a shrink, which drops chunks and empties that cache. */
void chunk_index_note_shrink(const struct dataset *dataset);

/*
 * The cache also ends with a rank's last handle. So must the correction, because the next dataset to be
 * opened at that address may be a new one, created or copied in the place of a deleted one. Both are local.
 */
bool chunk_index_corrects_mask(const struct file *file, uint64_t address);
void chunk_index_note_first_handle(const struct file *file, uint64_t address);

#endif
