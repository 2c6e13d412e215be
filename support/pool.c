#include "support/pool.h"

#include "support/log.h"
#include "support/mpi/cores.h"

#include <signal.h>

static bool has_work(const struct pool_batch *batch, unsigned worker)
{
    return worker < batch->threads && batch->next < batch->count && !batch->failure.failed;
}

/* The lock is held, except while the task runs. */
static void run_one(struct pool_batch *batch, unsigned worker)
{
    struct failure failure;
    struct pool *pool = batch->pool;
    size_t index = batch->next++;

    failure.failed = false;
    batch->running++;
    pthread_mutex_unlock(&pool->lock);
    const char *own_file = log_file();
    log_set_file(batch->log_file);
    bool done = batch->task(batch->context, index, worker, &failure);
    log_set_file(own_file);
    pthread_mutex_lock(&pool->lock);
    if (!done)
        failure_record_as(&batch->failure, failure.kind, "%s", failure.cause);
    if (--batch->running == 0)
        pthread_cond_broadcast(&pool->work_ended);
}

static void run_one_or_wait(struct pool *pool, unsigned worker, pthread_cond_t *event)
{
    struct pool_batch *batch = pool->paused ? NULL : pool->oldest;

    while (batch && !has_work(batch, worker))
        batch = batch->later;
    if (batch)
        run_one(batch, worker);
    else
        pthread_cond_wait(event, &pool->lock);
}

static void *work(void *slot)
{
    struct pool *pool = ((struct pool_thread *)slot)->pool;
    unsigned worker = 1 + (unsigned)((struct pool_thread *)slot - pool->threads);

    pthread_mutex_lock(&pool->lock);
    while (!pool->dismissed)
        run_one_or_wait(pool, worker, &pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* The threads block every signal, so that the program's handlers run on the program's threads. */
static void hire(struct pool *pool, unsigned threads)
{
    sigset_t all;
    sigset_t saved;
    cpu_set_t cores;

    cores_allowed(&cores);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    for (; pool->thread_count + 1 < threads; pool->thread_count++) {
        struct pool_thread *thread = &pool->threads[pool->thread_count];
        thread->pool = pool;
        if (pthread_create(&thread->id, NULL, work, thread) != 0)
            break;
        pthread_setaffinity_np(thread->id, sizeof cores, &cores);
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static struct pool_batch **link_to(struct pool *pool, const struct pool_batch *batch)
{
    struct pool_batch **link = &pool->oldest;

    while (*link != batch)
        link = &(*link)->later;
    return link;
}

void pool_start(struct pool *pool, struct pool_batch *batch, unsigned threads, pool_task *task, void *context,
                size_t count)
{
    if (threads > pool->thread_count + 1)
        hire(pool, threads);
    *batch = (struct pool_batch){.pool = pool,
                                 .task = task,
                                 .context = context,
                                 .log_file = log_file(),
                                 .threads = threads,
                                 .count = count};
    pthread_mutex_lock(&pool->lock);
    *link_to(pool, NULL) = batch;
    if (threads > 1)
        pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}

void pool_help(struct pool_batch *batch)
{
    struct pool *pool = batch->pool;

    pthread_mutex_lock(&pool->lock);
    while (has_work(batch, 0))
        run_one(batch, 0);
    pthread_mutex_unlock(&pool->lock);
}

bool pool_is_done(const struct pool_batch *batch)
{
    pthread_mutex_lock(&batch->pool->lock);
    const bool done = batch->running == 0 && !has_work(batch, 0);
    pthread_mutex_unlock(&batch->pool->lock);
    return done;
}

bool pool_finish(struct pool_batch *batch, struct failure *failure)
{
    struct pool *pool = batch->pool;

    pool_help(batch);
    pthread_mutex_lock(&pool->lock);
    while (batch->running > 0)
        run_one_or_wait(pool, 0, &pool->work_ended);
    *link_to(pool, batch) = batch->later;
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
    pthread_mutex_unlock(&pool->lock);
    while (pool->thread_count > 0)
        pthread_join(pool->threads[--pool->thread_count].id, NULL);
    pool->dismissed = false;
}

static bool is_busy(const struct pool *pool)
{
    const struct pool_batch *batch = pool->oldest;

    while (batch && batch->running == 0)
        batch = batch->later;
    return batch;
}

void pool_before_fork(struct pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    while (is_busy(pool)) {
        pool->paused = true;
        pthread_cond_wait(&pool->work_ended, &pool->lock);
    }
}

void pool_after_fork(struct pool *pool, bool in_child)
{
    pool->paused = false;
    if (in_child) {
        pool->thread_count = 0;
        pthread_cond_init(&pool->work_arrived, NULL);
        pthread_cond_init(&pool->work_ended, NULL);
    }
    pthread_cond_broadcast(&pool->work_arrived);
    pthread_mutex_unlock(&pool->lock);
}
