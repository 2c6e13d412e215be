/* A preload for leaks.py. After MPI_Finalize, LeakSanitizer writes its findings to $TEST_LEAK_REPORT.PID. */
#include "common.h"

#include <limits.h>
#include <sanitizer/lsan_interface.h>
#include <unistd.h>

/* Beside a preloaded sanitizer, a library that Debian's HDF5 loads hangs at a normal exit. */
static void leave_at_once(int status, void *unused)
{
    (void)unused;
    fflush(NULL);
    _exit(status);
}

int MPI_Finalize(void)
{
    const char *prefix = getenv("TEST_LEAK_REPORT");
    const int ranks = size_of(MPI_COMM_WORLD), result = PMPI_Finalize();
    char path[PATH_MAX];

    EXPECT(prefix);
    __sanitizer_set_report_path(prefix);
    __lsan_do_recoverable_leak_check();

    snprintf(path, sizeof path, "%s.%d", prefix, (int)getpid());
    FILE *report = fopen(path, "a");
    EXPECT(report && fprintf(report, "checked 1 of %d\n", ranks) > 0 && fclose(report) == 0);
    on_exit(leave_at_once, NULL);
    return result;
}
