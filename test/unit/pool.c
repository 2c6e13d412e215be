/* The filter threads run each task once, never share a worker number, and stop at a failure. */
#include "support/pool.h"
#include "test/unit/fixtures.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { TRIALS = 200, MAX_THREADS = 6, MAX_TASKS = 50 };

static struct pool pool;

/* cmocka's assertions work on the main thread only, so tasks report through their failure. */
struct record {
    unsigned threads;
    size_t failing_task;
    atomic_bool busy[MAX_THREADS];
    int runs[MAX_TASKS];
};

static bool count_run(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct record *record = context;

    if (worker >= record->threads || atomic_exchange(&record->busy[worker], true))
        return FAILURE(failure, "worker %u is not free", worker);
    record->runs[index]++;
    if (index % 16 == 0)
        sched_yield();
    record->busy[worker] = false;
    return index != record->failing_task || FAILURE(failure, "the chosen task failed");
}

static void each_task_runs_once_unless_one_fails(void **unused)
{
    (void)unused;
    for (int trial = 0; trial < TRIALS; trial++) {
        const size_t count = draw(MAX_TASKS + 1);
        struct record record = {.threads = (unsigned)draw_between(1, MAX_THREADS),
                                .failing_task = draw(2 * MAX_TASKS)};
        struct failure failure = {0};

        assert_int_equal(pool_run(&pool, record.threads, count_run, &record, count, &failure),
                         record.failing_task >= count);
        assert_string_equal(failure.cause, record.failing_task < count ? "the chosen task failed" : "");
        for (size_t i = 0; i < MAX_TASKS; i++) {
            const bool must_run = i < count && i <= record.failing_task;
            const bool may_run = i < count && record.threads > 1;
            assert_in_range(record.runs[i], must_run, must_run || may_run);
        }
        if (draw(10) == 0)
            pool_dismiss(&pool);
    }
    pool_dismiss(&pool);
}

static bool meet(void *barrier, size_t index, unsigned worker, struct failure *failure)
{
    sigset_t blocked;

    (void)index;
    pthread_barrier_wait(barrier);
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    return sigismember(&blocked, SIGUSR1) == (worker > 0) || FAILURE(failure, "wrong signal mask");
}

static void threads_run_together_and_leave_signals_to_the_caller(void **unused)
{
    pthread_barrier_t barrier;
    struct failure failure = {0};

    (void)unused;
    pthread_barrier_init(&barrier, NULL, MAX_THREADS);
    assert_true(pool_run(&pool, MAX_THREADS, meet, &barrier, MAX_THREADS, &failure));
    pool_dismiss(&pool);
    pthread_barrier_destroy(&barrier);
}

static bool wait_at(void *barrier, size_t index, unsigned worker, struct failure *failure)
{
    (void)index;
    (void)worker;
    (void)failure;
    pthread_barrier_wait(barrier);
    return true;
}

static bool wait_twice_at(void *barrier, size_t index, unsigned worker, struct failure *failure)
{
    wait_at(barrier, index, worker, failure);
    return wait_at(barrier, index, worker, failure);
}

/* The first batch cannot end until the caller, waiting for it, has run the second. */
static void a_later_batch_runs_while_the_last_task_of_one_lingers(void **unused)
{
    pthread_barrier_t barrier;
    struct pool_batch first, second;
    struct failure failure = {0};

    (void)unused;
    pthread_barrier_init(&barrier, NULL, 2);
    pool_start(&pool, &first, 2, wait_twice_at, &barrier, 1);
    pthread_barrier_wait(&barrier);
    pool_start(&pool, &second, 2, wait_at, &barrier, 1);
    assert_true(pool_finish(&first, &failure));
    assert_int_equal(second.next, 1);
    assert_true(pool_finish(&second, &failure));
    pool_dismiss(&pool);
    pthread_barrier_destroy(&barrier);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_task_runs_once_unless_one_fails),
        cmocka_unit_test(threads_run_together_and_leave_signals_to_the_caller),
        cmocka_unit_test(a_later_batch_runs_while_the_last_task_of_one_lingers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
