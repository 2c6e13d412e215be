#include "tools/report/messages.h"

#include "support/clock.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PROGRESS_NANOSECONDS = 200000000 };

static uint64_t next_progress = UINT64_MAX;
static bool shows_progress;

void messages_warn(const char *format, ...)
{
    va_list arguments;

    messages_erase_progress();
    fputs("h5sluice-report: ", stderr);
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void *messages_need(void *memory)
{
    if (memory)
        return memory;
    messages_warn("out of memory");
    exit(EXIT_FAILURE);
}

void messages_start_progress(void)
{
    if (isatty(STDERR_FILENO))
        next_progress = clock_nanoseconds() + PROGRESS_NANOSECONDS;
}

void messages_count_report(void)
{
    static size_t reports;

    reports++;
    if (clock_nanoseconds() < next_progress)
        return;
    fprintf(stderr, "\rh5sluice-report: %zu reports read", reports);
    shows_progress = true;
    next_progress = clock_nanoseconds() + PROGRESS_NANOSECONDS;
}

void messages_erase_progress(void)
{
    if (shows_progress)
        fputs("\r\033[K", stderr);
    shows_progress = false;
}
