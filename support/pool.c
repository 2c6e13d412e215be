#include "support/pool.h"

#include "support/log.h"
#include "support/mpi/cores.h"
#include "support/numbers.h"

#include <errno.h>
#include <signal.h>
#include <time.h>

/* Starting a thread again takes a two-thousandth of this. */
enum { IDLE_NANOSECONDS = 100000000, NANOSECONDS_PER_SECOND = 1000000000 };

static void dequeue(struct pool_batch *batch)
{
    if (!batch->is_queued)
        return;
    *(batch->earlier ? &batch->earlier->later : &batch->pool->oldest) = batch->later;
    *(batch->later ? &batch->later->earlier : &batch->pool->newest) = batch->earlier;
    batch->is_queued = false;
}

/* The lock is held, except while the task runs. */
static void run_one(struct pool_batch *batch, unsigned worker)
{
    struct failure failure;
    struct pool *pool = batch->pool;
    size_t index = batch->next++;

    if (batch->next == batch->count)
        dequeue(batch);
    failure.failed = false;
    batch->running++;
    pool->running++;
    pthread_mutex_unlock(&pool->lock);
    const char *own_file = log_file();
    log_set_file(batch->log_file);
    bool done = batch->task(batch->context, index, worker, &failure);
    log_set_file(own_file);
    pthread_mutex_lock(&pool->lock);
    if (!done) {
        failure_record_as(&batch->failure, failure.kind, "%s", failure.cause);
        dequeue(batch);
    }
    pool->running--;
    if (--batch->running == 0)
        pthread_cond_broadcast(&pool->work_ended);
}

/* False if there is none for this worker. */
static bool run_any(struct pool *pool, unsigned worker)
{
    struct pool_batch *batch = pool->paused ? NULL : pool->oldest;

    while (batch && worker >= batch->threads)
        batch = batch->later;
    if (batch)
        run_one(batch, worker);
    return batch;
}

static bool await_work(struct pool *pool)
{
    struct timespec until;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += IDLE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
    until.tv_nsec %= NANOSECONDS_PER_SECOND;
    return pthread_cond_timedwait(&pool->work_arrived, &pool->lock, &until) != ETIMEDOUT || pool->paused;
}

static void *work(void *slot)
{
    struct pool_thread *thread = slot;
    struct pool *pool = thread->pool;
    const unsigned worker = 1 + (unsigned)(thread - pool->threads);

    pthread_mutex_lock(&pool->lock);
    while (!pool->dismissed && (run_any(pool, worker) || await_work(pool) || run_any(pool, worker)))
        continue;
    thread->state = POOL_ENDED;
    pool->thread_count--;
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The threads block every signal, so that the program's handlers run on the program's threads. */
static bool hire(struct pool *pool, struct pool_thread *thread)
{
    sigset_t all;
    sigset_t saved;
    cpu_set_t cores;

    if (thread->state == POOL_ENDED)
        pthread_join(thread->id, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    thread->pool = pool;
    thread->state = pthread_create(&thread->id, NULL, work, thread) == 0 ? POOL_WORKING : POOL_VACANT;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    if (thread->state == POOL_VACANT)
        return false;
    cores_allowed(&cores);
    pthread_setaffinity_np(thread->id, sizeof cores, &cores);
    pool->thread_count++;
    pool->most_threads = (unsigned)larger(pool->most_threads, (uint64_t)(thread - pool->threads) + 1);
    return true;
}

void pool_start(struct pool *pool, struct pool_batch *batch, unsigned threads, pool_task *task, void *context,
                size_t count)
{
    *batch = (struct pool_batch){.pool = pool,
                                 .task = task,
                                 .context = context,
                                 .log_file = log_file(),
                                 .threads = threads,
                                 .count = count,
                                 .is_queued = count > 0};
    if (count == 0)
        return;
    pthread_mutex_lock(&pool->lock);
    batch->earlier = pool->newest;
    *(pool->newest ? &pool->newest->later : &pool->oldest) = batch;
    pool->newest = batch;
    for (unsigned i = 0; i + 1 < threads; i++)
        if (pool->threads[i].state != POOL_WORKING && !hire(pool, &pool->threads[i]))
            break;
    if (threads > 1)
        pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}

void pool_help(struct pool_batch *batch)
{
    pthread_mutex_lock(&batch->pool->lock);
    while (batch->is_queued)
        run_one(batch, 0);
    pthread_mutex_unlock(&batch->pool->lock);
}

void pool_cancel(struct pool_batch *batch)
{
    pthread_mutex_lock(&batch->pool->lock);
    dequeue(batch);
    pthread_mutex_unlock(&batch->pool->lock);
}

bool pool_finish(struct pool_batch *batch, struct failure *failure)
{
    struct pool *pool = batch->pool;

    pool_help(batch);
    pthread_mutex_lock(&pool->lock);
    while (batch->running > 0)
        if (!run_any(pool, 0))
            pthread_cond_wait(&pool->work_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    return failure_pass_on(failure, &batch->failure);
}

bool pool_run(struct pool *pool, unsigned threads, pool_task *task, void *context, size_t count,
              struct failure *failure)
{
    struct pool_batch batch;

    pool_start(pool, &batch, threads, task, context, count);
    return pool_finish(&batch, failure);
}

void pool_dismiss(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->dismissed = true;
    pthread_cond_broadcast(&pool->work_arrived);
    for (struct pool_thread *thread = pool->threads; thread < pool->threads + pool->most_threads; thread++)
        if (thread->state != POOL_VACANT) {
            pthread_mutex_unlock(&pool->lock);
            pthread_join(thread->id, NULL);
            pthread_mutex_lock(&pool->lock);
            thread->state = POOL_VACANT;
        }
    pool->dismissed = false;
    pool->most_threads = 0;
    pthread_mutex_unlock(&pool->lock);
}

void pool_before_fork(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->running > 0) {
        pool->paused = true;
        pthread_cond_wait(&pool->work_ended, &pool->lock);
    }
}

void pool_after_fork(struct pool *pool, bool in_child)
{
    pool->paused = false;
    if (in_child) {
        for (size_t i = 0; i < SETTINGS_MAX_THREADS; i++)
            pool->threads[i].state = POOL_VACANT;
        pool->thread_count = 0;
        pthread_cond_init(&pool->work_arrived, NULL);
        pthread_cond_init(&pool->work_ended, NULL);
    }
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}
