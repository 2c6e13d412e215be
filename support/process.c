#include "support/process.h"

#include "support/clock.h"
#include "support/numbers.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t start_nanoseconds;

__attribute__((constructor)) static void note_start(void)
{
    start_nanoseconds = clock_nanoseconds();
}

double process_elapsed_seconds(void)
{
    return clock_lap(&(uint64_t){start_nanoseconds});
}

/* Flux often runs inside another system's job, which is the one that the site accounts for. */
static const char *find_job_id(void)
{
    static const char *const variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_ENCLOSING_ID",
                                            "FLUX_JOB_ID"};

    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value && *value)
            return value;
    }
    return "";
}

const struct process *process_identity(void)
{
    static struct process process;

    if (!*process.user) {
        struct passwd entry, *found = NULL;
        char texts[4096];
        if (getpwuid_r(geteuid(), &entry, texts, sizeof texts, &found) == 0 && found)
            snprintf(process.user, sizeof process.user, "%s", found->pw_name);
        else
            snprintf(process.user, sizeof process.user, "%u", geteuid());
        gethostname(process.host, sizeof process.host - 1);
    }
    process.program = program_invocation_short_name;
    process.job_id = find_job_id();
    return &process;
}

double process_cpu_lap(void)
{
    static pid_t marker;
    static double mark;
    const double before = marker == getpid() ? mark : 0;

    marker = getpid();
    mark = clock_cpu_seconds(CLOCK_PROCESS_CPUTIME_ID);
    return mark - before;
}
