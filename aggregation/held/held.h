/*
 * Held chunks: a team of one keeps what it writes in memory until a chunk is full, has a spare thread filter
 * it while the program goes on, and stores it in a later call. The file must have a `hold`. All is local.
 *
 * Chunks that cannot be stored stay held, and each later write to their dataset or store of it tries again.
 */
#ifndef AGGREGATION_HELD_HELD_H
#define AGGREGATION_HELD_HELD_H

#include "aggregation/held/hold.h"
#include "aggregation/request/request.h"

/* What is held of the dataset, through whichever handle; or NULL. */
struct held_dataset *held_find(const struct dataset *dataset);

/* H5Dwrite. If it fails, some of the pieces may have been applied, and to apply them again does no harm. */
bool held_write(struct dataset *dataset, const struct arguments *arguments, struct failure *failure);

/* The same for all that lies inside the extent of a `raw` chunk. */
bool held_write_chunk(struct dataset *dataset, const uint64_t *corner, const void *raw,
                      struct failure *failure);

enum held_read {
    HELD_READ_ELSEWHERE, /* it touches no held chunk, and nothing was read */
    HELD_READ_DONE,
    HELD_READ_DECLINED, /* it may be tried in the usual way, once the chunks are stored */
};

/* H5Dread, which HDF5 does for any chunks that are not held. */
enum held_read held_read(struct dataset *dataset, const struct arguments *arguments);

/* Sets the threads to work on all the dataset's chunks, or only on the full ones. */
void held_send(struct held_dataset *held, bool partial_too);

/* held_send(), and stores them. */
bool held_store(struct held_dataset *held, bool partial_too, struct failure *failure);

/* Before the handle that `held` uses goes: it is to use `other`. */
void held_hand_over(struct held_dataset *held, struct dataset *other);

/* Frees `held`, with any chunks that it still has. */
void held_forget(struct held_dataset *held);

#endif
