#include "tools/bench/job.h"

#include "support/log.h"

#include <mpi.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

int job_rank;
int job_ranks = 1;

static char activity[128];

void job_start(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &job_rank);
    MPI_Comm_size(MPI_COMM_WORLD, &job_ranks);
}

void job_finish(int status)
{
    /* The launcher kills the other ranks as soon as one exits with a failure, whatever they have buffered. */
    fflush(stdout);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    exit(status);
}

bool job_is_first_rank(void)
{
    return log_rank() == 0;
}

__attribute__((format(printf, 1, 0))) static void complain(const char *format, va_list arguments)
{
    char cause[4096];
    vsnprintf(cause, sizeof cause, format, arguments);
    job_announce("%s", "");
    fprintf(stderr, PROGRAM ": %s\n", cause);
}

void job_refuse(const char *format, ...)
{
    /* The launcher ends the job when rank 0 exits, so a cause that all ranks share is printed once. */
    if (!job_is_first_rank())
        sleep(5);

    va_list arguments;
    va_start(arguments, format);
    complain(format, arguments);
    va_end(arguments);
    exit(EXIT_USAGE);
}

void job_require(bool holds, int status, const char *format, ...)
{
    int at_fault = holds ? job_ranks : job_rank;
    MPI_Allreduce(MPI_IN_PLACE, &at_fault, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (at_fault == job_ranks)
        return;
    if (at_fault == job_rank) {
        va_list arguments;
        va_start(arguments, format);
        complain(format, arguments);
        va_end(arguments);
    }
    job_finish(status);
}

/*
 * mpirun gives each rank a terminal of its own for stdout, wherever the output really goes. The launcher's
 * stdout tells the truth, and it is the parent of a rank on its node.
 */
static bool output_is_terminal(void)
{
    if (job_ranks == 1 && !getenv("OMPI_COMM_WORLD_RANK") && !getenv("PMI_RANK"))
        return isatty(STDOUT_FILENO);

    char link[64];
    char target[64] = "";
    snprintf(link, sizeof link, "/proc/%ld/fd/1", (long)getppid());
    return readlink(link, target, sizeof target - 1) > 0 &&
           (strstr(target, "/dev/pts/") == target || strstr(target, "/dev/tty") == target);
}

void job_announce(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(activity, sizeof activity, format, arguments);
    va_end(arguments);

    if (job_rank == 0 && output_is_terminal()) {
        printf(ERASE_LINE "%s", activity);
        fflush(stdout);
    }
}

void job_abort(const char *cause)
{
    fprintf(stderr, "\n" PROGRAM ": rank %d: %s%s%s\n", job_rank, activity, *activity ? ": " : "", cause);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    _exit(EXIT_FAILURE);
}

int64_t job_checked(int64_t result, const char *cause)
{
    if (result < 0)
        job_abort(cause);
    return result;
}

void *job_allocate(size_t count, size_t item_bytes)
{
    void *memory = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!memory)
        job_abort("out of memory; try a smaller --size");
    return memory;
}

double job_largest(double value)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}
