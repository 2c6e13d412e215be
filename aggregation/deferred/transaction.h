/*
 * Keeps a file that has a journal whole, wherever its job is killed. HDF5 reuses freed space at once and
 * rewrites its metadata in place, so between transaction_begin() and a checkpoint, whatever is overwritten
 * goes to an undo log first. Recovery puts that back, and then applies the journals.
 */
#ifndef AGGREGATION_DEFERRED_TRANSACTION_H
#define AGGREGATION_DEFERRED_TRANSACTION_H

#include "aggregation/deferred/journal/journal.h"

/* Every rank; no messages. Does nothing within a transaction. */
void transaction_begin(struct file *file);

/*
 * Collective, and agrees. Has HDF5 write all that it holds, and ends the transaction, which it begins if need
 * be. `progress`, unless NULL, says what has been applied. `location` is any identifier in the file. Where
 * HDF5 cannot flush yet, it succeeds and leaves the journal `postponed`.
 */
bool transaction_checkpoint(struct file *file, hid_t location, const struct journal_state *progress,
                            struct failure *failure);

static inline uint64_t transaction_next_epoch(const struct journal *journal)
{
    return journal->state.epoch + (journal->abandoned ? 1 : JOB_EPOCH);
}

/* For rank 0, while the others wait. Stores `state` as that of the file as it is now. */
bool transaction_store_state(struct file *file, struct journal_state *state, struct failure *failure);

/* Local, before any write of plain bytes to the file. */
void transaction_before_write(struct file *file, uint64_t offset, const void *data, uint64_t bytes);

/* True if a write of these bytes concerns that function. Quick. */
static inline bool transaction_watches(const struct journal *journal, uint64_t offset)
{
    return *journal->folder.path &&
           (offset < journal->protected_bytes || offset == journal->state.superblock_offset);
}

#endif
