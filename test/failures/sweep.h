/* Repeats an attempt with a fault one call later each time, on one rank. */
#ifndef TEST_FAILURES_SWEEP_H
#define TEST_FAILURES_SWEEP_H

#include "failing.h"
#include "faults.h"

#include <execinfo.h>
#include <signal.h>

struct trial {
    char name[64];
    enum fault fault;
    const char *cause;
    int victim;
    unsigned spared;
    bool struck;
};

static inline void arm(const struct trial *trial)
{
    if (rank_in(MPI_COMM_WORLD) == trial->victim)
        faults_arm(trial->fault, trial->spared);
}

/* Collective. */
static inline void disarm(struct trial *trial)
{
    int struck = faults_disarm();

    MPI_Bcast(&struck, 1, MPI_INT, trial->victim, MPI_COMM_WORLD);
    trial->struck = struck;
}

enum { HANG_SECONDS = 20 };
static char hang_notice[80];

static inline void on_hang(int number)
{
    void *frames[48];

    backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), STDERR_FILENO);
    _Exit(write(STDERR_FILENO, hang_notice, strlen(hang_notice)) < 0 ? 1 : number);
}

/* Goes on until no call is left to fail, and gives how many were. */
static inline unsigned sweep(const char *name, enum fault fault, const char *cause, int victim,
                             void (*attempt)(struct trial *))
{
    struct trial trial = {.fault = fault, .cause = cause, .victim = victim};

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_hang}, NULL);
    for (;; trial.spared++) {
        snprintf(trial.name, sizeof trial.name, "%s-%d-%u", name, victim, trial.spared);
        snprintf(hang_notice, sizeof hang_notice, "%s hangs\n", trial.name);
        alarm(HANG_SECONDS);
        attempt(&trial);
        alarm(0);
        if (!trial.struck)
            return trial.spared;
    }
}

/* MPICH unbuffers stdout, and the ranks' lines would then interleave. */
static inline void keep_lines_whole(void)
{
    static char line_buffer[BUFSIZ];

    setvbuf(stdout, line_buffer, _IOLBF, sizeof line_buffer);
}

#endif
