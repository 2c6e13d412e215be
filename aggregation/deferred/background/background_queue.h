/*
 * Under BACKGROUND, the copies of writes that have returned wait here, in one ring of memory for the process.
 * A thread takes them in order, filters the whole chunks, and appends to the journal. It has an engine of its
 * own, and calls neither MPI nor HDF5. The functions are for the calling thread.
 */
#ifndef AGGREGATION_DEFERRED_BACKGROUND_BACKGROUND_QUEUE_H
#define AGGREGATION_DEFERRED_BACKGROUND_BACKGROUND_QUEUE_H

#include "aggregation/deferred/journal/journal.h"
#include "aggregation/geometry/piece.h"

/* Collective. Sets the journal's `background` if every rank has a spare core and a folder for promises. */
void background_queue_join(struct file *file);

/* Local. Waits for the file's writes. */
void background_queue_leave(struct journal *journal);

/* Takes note of the writes that are done, without waiting. True if the file still has others. */
bool background_queue_is_busy(struct journal *journal);

/* What a piece counts for, and the most that those of one job may count for together. */
size_t background_queue_cost(const struct dataset *dataset, const struct piece *piece);
size_t background_queue_most_cost(const struct dataset *dataset);

/* Waits for room. A job that is not submitted is just forgotten. */
struct background_job *background_queue_open(const struct dataset *dataset, size_t count, size_t cost);

/* Gives the place for the piece's data. At most one piece for each chunk. */
void *background_queue_add(struct background_job *job, const struct piece *piece);

/* `path` is the dataset's name. If this fails, the job's pieces are not written. */
bool background_queue_submit(struct background_job *job, const char *path, struct failure *failure);

#endif
