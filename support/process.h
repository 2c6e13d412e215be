/* Who this process is, and what it has used. One thread at a time. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include <limits.h>

struct process {
    const char *program;
    const char *job_id; /* the batch system's; or empty */
    char user[LOGIN_NAME_MAX];
    char host[HOST_NAME_MAX + 1];
};

/* The first call asks the name service for the user. */
const struct process *process_identity(void);

/* The CPU seconds of all its threads since the last call, or since it started or was forked. */
double process_cpu_lap(void);

double process_elapsed_seconds(void);

#endif
