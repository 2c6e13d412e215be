#include "support/pool.h"

#include "support/mpi/cores.h"
#include "support/settings/settings.h"

#include <pthread.h>
#include <signal.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t work_ended = PTHREAD_COND_INITIALIZER;

static pthread_t workers[SETTINGS_MAX_THREADS]; /* entry 0 stands for the caller */
static unsigned worker_count = 1;
static bool dismissed;

static struct pool_batch *oldest;

static bool has_work(const struct pool_batch *batch, unsigned worker)
{
    return worker < batch->threads && batch->next < batch->count && !batch->failure.failed;
}

/* The lock is held, except while the task runs. */
static void run_one(struct pool_batch *batch, unsigned worker)
{
    struct failure failure;
    size_t index = batch->next++;

    failure.failed = false;
    batch->running++;
    pthread_mutex_unlock(&lock);
    bool done = batch->task(batch->context, index, worker, &failure);
    pthread_mutex_lock(&lock);
    if (!done)
        failure_record(&batch->failure, "%s", failure.cause);
    if (--batch->running == 0)
        pthread_cond_signal(&work_ended);
}

static void run_one_or_wait(unsigned worker, pthread_cond_t *event)
{
    struct pool_batch *batch = oldest;

    while (batch && !has_work(batch, worker))
        batch = batch->later;
    if (batch)
        run_one(batch, worker);
    else
        pthread_cond_wait(event, &lock);
}

static void *work(void *slot)
{
    unsigned worker = (unsigned)((pthread_t *)slot - workers);

    pthread_mutex_lock(&lock);
    while (!dismissed)
        run_one_or_wait(worker, &work_arrived);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* The threads block every signal, so that the program's handlers run on the program's threads. */
static void hire(unsigned threads)
{
    sigset_t all;
    sigset_t saved;
    cpu_set_t cores;

    cores_allowed(&cores);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    while (worker_count < threads && pthread_create(&thread, NULL, work, &workers[worker_count]) == 0) {
        pthread_setaffinity_np(thread, sizeof cores, &cores);
        workers[worker_count++] = thread;
    }
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

static struct pool_batch **link_to(const struct pool_batch *batch)
{
    struct pool_batch **link = &oldest;

    while (*link != batch)
        link = &(*link)->later;
    return link;
}

void pool_start(struct pool_batch *batch, unsigned threads, pool_task *task, void *context, size_t count)
{
    if (threads > worker_count)
        hire(threads);
    *batch = (struct pool_batch){.task = task, .context = context, .threads = threads, .count = count};
    pthread_mutex_lock(&lock);
    *link_to(NULL) = batch;
    if (threads > 1)
        pthread_cond_broadcast(&work_arrived);
    pthread_mutex_unlock(&lock);
}

void pool_help(struct pool_batch *batch)
{
    pthread_mutex_lock(&lock);
    while (has_work(batch, 0))
        run_one(batch, 0);
    pthread_mutex_unlock(&lock);
}

bool pool_finish(struct pool_batch *batch, struct failure *failure)
{
    pool_help(batch);
    pthread_mutex_lock(&lock);
    while (batch->running > 0)
        run_one_or_wait(0, &work_ended);
    *link_to(batch) = batch->later;
    pthread_mutex_unlock(&lock);
    return !batch->failure.failed || FAILURE(failure, "%s", batch->failure.cause);
}

bool pool_run(unsigned threads, pool_task *task, void *context, size_t count, struct failure *failure)
{
    struct pool_batch batch;

    pool_start(&batch, threads, task, context, count);
    return pool_finish(&batch, failure);
}

void pool_dismiss(void)
{
    pthread_mutex_lock(&lock);
    dismissed = true;
    pthread_cond_broadcast(&work_arrived);
    pthread_mutex_unlock(&lock);
    while (worker_count > 1)
        pthread_join(workers[--worker_count], NULL);
    dismissed = false;
}
