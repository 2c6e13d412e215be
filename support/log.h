/* Debug lines, warnings and errors. Each line is written whole, from any thread, and errno is kept. */
#ifndef SUPPORT_LOG_H
#define SUPPORT_LOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

enum log_category {
    LOG_ROUTE,
    LOG_OWNER,
    LOG_PACK,
    LOG_UNPACK,
    LOG_POSITION,
    LOG_COPY,
    LOG_FILTER,
    LOG_IO,
    LOG_READ,
    LOG_CATEGORIES
};

extern const char *const log_category_names[LOG_CATEGORIES];
extern unsigned log_categories;
extern atomic_bool log_is_quiet; /* H5SLUICE_QUIET */

/* `path` must outlive the log. It is opened at the first debug line; an empty one is stderr. */
void log_configure(unsigned categories, const char *path);

/* open() for appending, with more `flags`. A pipe that nobody reads fails, where it would hang the job. */
int log_open(const char *path, int flags);

/* Writes it all, or sets errno. A pipe without a reader, or a limit on file size, raises no signal. */
bool log_write(int fd, const char *text, size_t bytes);

/* The rank that lines carry. Until it is set, it is what the job launcher's environment says, or 0. */
void log_set_rank(int rank);
int log_rank(void);

/* The file that this thread's debug lines name, or NULL. The name must stay until another is set. */
void log_set_file(const char *name);
const char *log_file(void);

static inline bool log_enabled(enum log_category category)
{
    return __builtin_expect(log_categories >> category & 1, 0);
}

/* A line of key=value words. The arguments are not evaluated when the category is off. */
#define LOG(category, ...) (log_enabled(category) ? log_debug(category, __VA_ARGS__) : (void)0)

/* LOG() for hot paths; --disable-debug-log compiles it out. */
#ifdef ENABLE_TRACES
#define TRACE(category, ...) LOG(category, __VA_ARGS__)
#else
#define TRACE(category, ...) (false ? log_debug(category, __VA_ARGS__) : (void)0)
#endif

void log_debug(enum log_category category, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* These go to stderr, and to the log file too if debug lines do. */
void log_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
void log_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A warning that means only that something is left to HDF5. */
#define log_notice(...) (log_is_quiet ? (void)0 : log_warning(__VA_ARGS__))

#endif
