#include "tools/bench/scratch.h"

#include "support/numbers.h"
#include "support/text.h"
#include "tools/bench/job.h"

#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char directory[PATH_MAX];
static char paths[SCRATCH_FILES][PATH_MAX + 32];

static void remove_files(void)
{
    for (int file = 0; file < SCRATCH_FILES; file++)
        unlink(paths[file]);
}

static void remove_directory(void)
{
    remove_files();
    rmdir(directory);
}

static void remove_and_die(int number)
{
    remove_directory();
    signal(number, SIG_DFL);
    raise(number);
}

void scratch_create(const char *parent)
{
    bool made = true;
    if (job_rank == 0) {
        snprintf(directory, sizeof directory, "%s/" PROGRAM ".XXXXXX", parent);
        made = mkdtemp(directory) != NULL;
    }
    job_require(made, EXIT_USAGE, "cannot write in %s: %s; choose another --directory",
                text_word(parent).text, strerror(errno));
    MPI_Bcast(directory, sizeof directory, MPI_CHAR, 0, MPI_COMM_WORLD);
    snprintf(paths[SCRATCH_DATA], sizeof paths[0], "%s/data.h5", directory);
    snprintf(paths[SCRATCH_PLAIN], sizeof paths[0], "%s/plain", directory);
    snprintf(paths[SCRATCH_REPORT], sizeof paths[0], "%s/report.json", directory);

    /* On every rank: the one that calls MPI_Abort has no chance, and the launcher signals the others. */
    static const int signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (signal(signals[i], remove_and_die) == SIG_IGN)
            signal(signals[i], SIG_IGN);
    atexit(remove_directory);

    job_require(access(directory, W_OK) == 0, EXIT_USAGE,
                "rank %d cannot reach %s; choose a --directory that all ranks share", job_rank,
                text_word(directory).text);
}

const char *scratch_path(enum scratch_file file)
{
    return paths[file];
}

void scratch_empty(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
    if (job_rank == 0)
        remove_files();
    MPI_Barrier(MPI_COMM_WORLD);
}
