/* In every test program. A rank that waits in Open MPI yields in a loop, and so keeps a core from others. */
#include <sched.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <time.h>

int sched_yield(void)
{
    static _Thread_local bool has_fine_timer;

    has_fine_timer = has_fine_timer || prctl(PR_SET_TIMERSLACK, 1000) == 0;
    return nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
}
