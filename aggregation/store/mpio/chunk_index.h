/* HDF5's index of a dataset's chunks, asked through the stand-in, and what we remember of it. */
#ifndef AGGREGATION_STORE_MPIO_CHUNK_INDEX_H
#define AGGREGATION_STORE_MPIO_CHUNK_INDEX_H

#include "aggregation/store/mpio/known_chunks.h"
#include "aggregation/store/mpio/mpio_store.h"

/* As struct store has them. */
bool chunk_index_locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                        struct failure *failure);
bool chunk_index_check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure);
bool chunk_index_has_true_masks(const struct dataset *dataset);
bool chunk_index_suits_collective_read(const struct dataset *dataset);
void chunk_index_note(struct file *file, uint64_t address, enum store_event event);
void chunk_index_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                                   uint32_t mask);

/* Local. Allocates what the next two need, and gives what the ranks must take the maximum of. */
enum lost_track chunk_index_prepare(const struct dataset *dataset, struct failure *failure);

/* Collective. Sets each `old`, asking HDF5 only for those that are not known. `lost` is that maximum. */
void chunk_index_find(const struct dataset *dataset, enum lost_track lost, const struct schedule *schedule,
                      struct failure *failure);

/* Collective. Enters the size and mask of `fresh`, and sets its offset. */
void chunk_index_place(const struct dataset *dataset, struct placement *placement, struct failure *failure);

/* On every rank, after a shrink, and after a write in which no rank selected anything. */
void chunk_index_note_shrink(const struct dataset *dataset);
void chunk_index_note_empty_write(const struct dataset *dataset);

/* Whether HDF5 fills the dataset's chunks as it grows, which before 1.10.9 its creation list does not say. */
bool chunk_index_is_allocated_early(const struct dataset *dataset);

/* What the index may take in the file for one more chunk. */
uint64_t chunk_index_entry_bytes(const struct dataset *dataset);

void chunk_index_close(struct mpio_store *store);

#endif
