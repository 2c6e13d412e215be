#include "story.h"

#include <execinfo.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <unistd.h>

/* A step takes milliseconds; this allows for sanitizers on a crowded machine. */
enum { HANG_SECONDS = 20 };

static char verdict[48];
static bool telling, tracing, failed;
static unsigned failures;

static void tell_seed(void)
{
    if (write(STDERR_FILENO, verdict, strlen(verdict)) < 0)
        _Exit(1);
}

static void on_fatal_signal(int number)
{
    void *frames[48];

    tell_seed();
    if (tracing)
        backtrace_symbols_fd(frames, backtrace(frames, COUNT_OF(frames)), STDERR_FILENO);
    /* The launcher ends the other ranks once this one dies, and they may be about to tell where they hang. */
    if (tracing && number == SIGALRM)
        sleep(2);
    signal(number, SIG_DFL);
    raise(number);
}

void story_begin(uint64_t seed, bool replay, bool aloud)
{
    static const int fatal_signals[] = {SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGSEGV};
    static bool prepared;

    if (!prepared) {
        for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
            sigaction(fatal_signals[i], &(struct sigaction){.sa_handler = on_fatal_signal}, NULL);
        at_quick_exit(tell_seed);
        /* The first call allocates, which would hang in the handler if malloc() had raised the signal. */
        backtrace((void *[1]){NULL}, 1);
        prepared = true;
    }
    snprintf(verdict, sizeof verdict, "FAILED seed=%" PRIu64 "\n", seed);
    tracing = replay;
    telling = replay && aloud;
    failed = false;
    story_go_on();
}

void story_go_on(void)
{
    alarm(HANG_SECONDS);
}

void story_end(void)
{
    if (failed) {
        tell_seed();
        failures++;
    }
    verdict[0] = '\0';
    alarm(0);
}

static void print_line(const char *format, va_list arguments)
{
    char line[1024];

    vsnprintf(line, sizeof line, format, arguments);
    fprintf(stderr, "%s\n", line);
}

void story_tell(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (telling)
        print_line(format, arguments);
    va_end(arguments);
}

void story_tell_sizes(const char *label, int count, const hsize_t *sizes)
{
    char text[H5S_MAX_RANK * 22] = "";

    for (int i = 0, used = 0; telling && i < count; i++)
        used += sprintf(text + used, " %lld", (long long)sizes[i]);
    story_tell("      %s%s", label, text);
}

void story_fail(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (telling || !failed)
        print_line(format, arguments);
    va_end(arguments);
    failed = true;
}

unsigned story_failures(void)
{
    return failures;
}
