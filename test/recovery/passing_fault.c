/*
 * A library to preload. Under a folder named faultN, the Nth call that h5sluice makes to the file system
 * fails, with EIO or ESTALE in turn, and prints a line. It does so once for each folder.
 */
#include "preloaded.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_FOLDERS = 1000 };

static bool fails(const char *function, const char *path, const void *caller)
{
    static long calls[MOST_FOLDERS];
    const char *name = strstr(path, "/fault");
    const long number = name ? strtol(name + strlen("/fault"), NULL, 10) : 0;
    Dl_info object;

    if (number <= 0 || number >= MOST_FOLDERS || !dladdr(caller, &object) ||
        !strstr(object.dli_fname, "libh5sluice") || ++calls[number] != number)
        return false;
    dprintf(STDOUT_FILENO, "fault%ld: %s fails\n", number, function);
    errno = number % 2 ? EIO : ESTALE;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define FAIL(type, function, path, error, parameters, arguments)                                       \
    type function parameters                                                                           \
    {                                                                                                  \
        return fails(#function, path, __builtin_return_address(0)) ? error : REAL(function) arguments; \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers use reserved names. */
FAIL(DIR *, opendir, path, NULL, (const char *path), (path))
FAIL(int, lstat, path, -1, (const char *path, struct stat *status), (path, status))
FAIL(int, stat, path, -1, (const char *path, struct stat *status), (path, status))
FAIL(int, fstat, FD_PATH, -1, (int fd, struct stat *status), (fd, status))
FAIL(int, fsync, FD_PATH, -1, (int fd), (fd))
FAIL(char *, realpath, path, NULL, (const char *path, char *out), (path, out))
FAIL(ssize_t, pread, FD_PATH, -1, (int fd, void *out, size_t bytes, off_t at), (fd, out, bytes, at))
FAIL(ssize_t, pwrite, FD_PATH, -1, (int fd, const void *data, size_t bytes, off_t at), (fd, data, bytes, at))

int open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
    va_end(rest);
    return fails("open", path, __builtin_return_address(0)) ? -1 : REAL(open)(path, flags, mode);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
