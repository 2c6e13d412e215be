/* The filter threads. They run one batch of tasks at a time, and call neither MPI nor HDF5. */
#ifndef SUPPORT_POOL_H
#define SUPPORT_POOL_H

#include "support/failure.h"

/* `worker` is below the batch's thread count, and no two tasks run with the same one at once. */
typedef bool pool_task(void *context, size_t index, unsigned worker, struct failure *failure);

/*
 * Starts tasks 0 to count - 1 on up to threads - 1 other threads; fewer if they cannot be created.
 * The caller may do other work before it calls pool_finish().
 */
void pool_start(unsigned threads, pool_task *task, void *context, size_t count);

/* Joins in as worker 0, in order of index, until the batch is done or a task has failed. */
bool pool_finish(struct failure *failure);

/* Ends the threads. A later batch creates new ones. */
void pool_dismiss(void);

#endif
