#include "support/pool.h"

#include "support/settings.h"

#include <pthread.h>
#include <signal.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t work_ended = PTHREAD_COND_INITIALIZER;

static pthread_t workers[SETTINGS_MAX_THREADS]; /* entry 0 stands for the caller */
static unsigned worker_count = 1;
static bool dismissed;

static struct batch {
    pool_task *task;
    void *context;
    unsigned threads;
    size_t count;
    size_t next;
    size_t running;
    struct failure failure;
} batch;

static bool has_work(unsigned worker)
{
    return worker < batch.threads && batch.next < batch.count && !batch.failure.failed;
}

/* The lock is held, except while the task runs. */
static void run_one(unsigned worker)
{
    struct failure failure;
    size_t index = batch.next++;

    failure.failed = false;
    batch.running++;
    pthread_mutex_unlock(&lock);
    bool done = batch.task(batch.context, index, worker, &failure);
    pthread_mutex_lock(&lock);
    if (!done)
        failure_record(&batch.failure, "%s", failure.cause);
    if (--batch.running == 0)
        pthread_cond_signal(&work_ended);
}

static void *work(void *slot)
{
    unsigned worker = (unsigned)((pthread_t *)slot - workers);

    pthread_mutex_lock(&lock);
    while (!dismissed)
        if (has_work(worker))
            run_one(worker);
        else
            pthread_cond_wait(&work_arrived, &lock);
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* The threads block every signal, so that the program's handlers run on the program's threads. */
static void hire(unsigned threads)
{
    sigset_t all;
    sigset_t saved;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &saved);
    pthread_t thread;
    while (worker_count < threads && pthread_create(&thread, NULL, work, &workers[worker_count]) == 0)
        workers[worker_count++] = thread;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
}

void pool_start(unsigned threads, pool_task *task, void *context, size_t count)
{
    if (threads > worker_count)
        hire(threads);
    pthread_mutex_lock(&lock);
    batch = (struct batch){.task = task, .context = context, .threads = threads, .count = count};
    if (threads > 1)
        pthread_cond_broadcast(&work_arrived);
    pthread_mutex_unlock(&lock);
}

bool pool_finish(struct failure *failure)
{
    pthread_mutex_lock(&lock);
    while (has_work(0))
        run_one(0);
    while (batch.running > 0)
        pthread_cond_wait(&work_ended, &lock);
    bool done = !batch.failure.failed || FAILURE(failure, "%s", batch.failure.cause);
    pthread_mutex_unlock(&lock);
    return done;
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
