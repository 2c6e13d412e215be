/*
 * The filter threads. They run batches of tasks, the oldest first, and call neither MPI nor HDF5. One that
 * has no work soon ends, so that none keeps a process alive whose own threads have all ended.
 */
#ifndef SUPPORT_POOL_H
#define SUPPORT_POOL_H

#include "support/failure.h"
#include "support/settings/settings.h"

#include <pthread.h>

/* `worker` is below the batch's thread count, and no two tasks of any batches have the same one at once. */
typedef bool pool_task(void *context, size_t index, unsigned worker, struct failure *failure);

/* Starts zeroed, which on Linux is how its mutex and conditions start. */
struct pool {
    pthread_mutex_t lock;
    pthread_cond_t work_arrived;
    pthread_cond_t work_ended;
    struct pool_thread {
        struct pool *pool;
        pthread_t id;
        enum { POOL_VACANT, POOL_WORKING, POOL_ENDED } state;
    } threads[SETTINGS_MAX_THREADS]; /* workers 1 and up; the caller is worker 0 */
    _Atomic unsigned thread_count;   /* of those at work */
    unsigned most_threads;           /* no later one has been started since the last dismissal */
    bool dismissed;
    bool paused;                        /* for a fork */
    unsigned running;                   /* tasks */
    struct pool_batch *oldest, *newest; /* of those that have tasks to begin */
};

/* The pool's own, from pool_start() until pool_finish(). */
struct pool_batch {
    struct pool *pool;
    pool_task *task;
    void *context;
    const char *log_file; /* of the thread that started it */
    unsigned threads;
    size_t count;
    size_t next;
    size_t running;
    struct failure failure;
    bool is_queued;
    struct pool_batch *earlier, *later;
};

/*
 * Starts tasks 0 to count - 1 on up to threads - 1 other threads; fewer if they cannot be created.
 * The caller may do other work, and start other batches, before it calls pool_finish(), which may be in a
 * later call of the program, on another of its threads, or in a forked child.
 */
void pool_start(struct pool *pool, struct pool_batch *batch, unsigned threads, pool_task *task, void *context,
                size_t count);

/* Joins in as worker 0, in order of index, until every task has been begun or one has failed. */
void pool_help(struct pool_batch *batch);

/* Drops the tasks that have not been begun. pool_finish() still follows. */
void pool_cancel(struct pool_batch *batch);

/* pool_help(), and then waits for the last tasks. Meanwhile it takes on those of other batches. */
bool pool_finish(struct pool_batch *batch, struct failure *failure);

/* pool_start() and pool_finish(). */
bool pool_run(struct pool *pool, unsigned threads, pool_task *task, void *context, size_t count,
              struct failure *failure);

/* Ends the threads. A later batch creates new ones, and the tasks that none has begun stay to be done. */
void pool_dismiss(struct pool *pool);

/* For pthread_atfork(). No task is half done at the fork, and the child starts without threads. */
void pool_before_fork(struct pool *pool);
void pool_after_fork(struct pool *pool, bool in_child);

#endif
