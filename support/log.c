#include "support/log.h"

#include "support/numbers.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

const char *const log_category_names[LOG_CATEGORIES] = {"route", "owner",  "pack", "unpack", "position",
                                                        "copy",  "filter", "io",   "read"};
unsigned log_categories;
atomic_bool log_is_quiet;
static _Thread_local const char *file_name;

static const char *path_pattern = "";
static atomic_int known_rank = -1;
static int debug_fd = STDERR_FILENO;

/* A write of up to PIPE_BUF bytes is never interleaved with another rank's. */
struct line {
    size_t bytes;
    char text[PIPE_BUF];
};

void log_configure(unsigned categories, const char *path)
{
    log_categories = categories;
    path_pattern = path;
}

void log_set_rank(int rank)
{
    known_rank = rank;
}

int log_rank(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"};
    if (known_rank >= 0)
        return known_rank;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return (int)strtol(value, NULL, 10);
    }
    return 0;
}

__attribute__((format(printf, 3, 0))) static void compose(struct line *line, const char *label,
                                                          const char *format, va_list arguments)
{
    size_t used = (size_t)snprintf(line->text, sizeof line->text, "h5sluice[%d] %s: ", log_rank(), label);
    vsnprintf(line->text + used, sizeof line->text - used, format, arguments);

    /* A cause may quote HDF5 or MPI, whose messages can span lines. */
    while (line->text[used]) {
        size_t length = text_printable_bytes(line->text + used);
        if (length == 0)
            line->text[used] = ' ';
        used += larger(length, 1);
    }
    line->text[used] = '\n';
    line->bytes = used + 1;
}

bool log_write(int fd, const char *text, size_t bytes)
{
    sigset_t fatal, saved;

    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &fatal, &saved);
    for (ssize_t written;
         bytes > 0 && ((written = write(fd, text, bytes)) > 0 || (written < 0 && errno == EINTR));) {
        text += written > 0 ? written : 0;
        bytes -= written > 0 ? (size_t)written : 0;
    }

    const int error = errno;
    if (bytes > 0 && (error == EPIPE || error == EFBIG))
        sigtimedwait(&fatal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    errno = error;
    return bytes == 0;
}

int log_open(const char *path, int flags)
{
    int fd = open(path, O_WRONLY | O_APPEND | O_NONBLOCK | O_NOCTTY | O_CLOEXEC | flags, 0666);
    if (fd >= 0)
        fcntl(fd, F_SETFL, O_APPEND);
    return fd;
}

static void open_log_file(void)
{
    char path[PATH_MAX + sizeof "2147483647"];
    size_t used = 0;

    if (!*path_pattern)
        return;
    for (const char *at = path_pattern; *at && used < PATH_MAX; at++) {
        if (at[0] == '%' && at[1] == 'r') {
            used += (size_t)snprintf(path + used, sizeof path - used, "%d", log_rank());
            at++;
        } else {
            path[used++] = *at;
        }
    }
    path[used] = '\0';

    int fd = log_open(path, O_CREAT);
    if (fd >= 0)
        debug_fd = fd;
    else
        log_warning("cannot open H5SLUICE_LOG file %s: %s; logging to stderr", text_word(path).text,
                    strerror(errno));
}

void log_set_file(const char *name)
{
    file_name = name;
}

const char *log_file(void)
{
    return file_name;
}

static void add_time_and_file(struct line *line)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    line->bytes--;
    const size_t room = sizeof line->text - line->bytes;
    const int bytes =
        snprintf(line->text + line->bytes, room, " time=%lld.%06ld%s%s", (long long)now.tv_sec,
                 now.tv_nsec / 1000, file_name ? " file=" : "", file_name ? text_word(file_name).text : "");
    line->bytes += (size_t)bytes < room ? (size_t)bytes : 0;
    line->text[line->bytes++] = '\n';
}

void log_debug(enum log_category category, const char *format, ...)
{
    static pthread_once_t opened = PTHREAD_ONCE_INIT;
    int saved_errno = errno;
    struct line line;
    va_list arguments;

    pthread_once(&opened, open_log_file);
    va_start(arguments, format);
    compose(&line, log_category_names[category], format, arguments);
    va_end(arguments);
    add_time_and_file(&line);
    log_write(debug_fd, line.text, line.bytes);
    errno = saved_errno;
}

__attribute__((format(printf, 2, 0))) static void alert(const char *label, const char *format,
                                                        va_list arguments)
{
    int saved_errno = errno;
    struct line line;

    compose(&line, label, format, arguments);
    log_write(STDERR_FILENO, line.text, line.bytes);
    if (debug_fd != STDERR_FILENO)
        log_write(debug_fd, line.text, line.bytes);
    errno = saved_errno;
}

void log_warning(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    alert("warning", format, arguments);
    va_end(arguments);
}

void log_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    alert("error", format, arguments);
    va_end(arguments);
}
