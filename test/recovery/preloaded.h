/* For the libraries that stand between a job and its files. */
#ifndef TEST_RECOVERY_PRELOADED_H
#define TEST_RECOVERY_PRELOADED_H

#include "common.h"

#include <dlfcn.h>
#include <limits.h>
#include <unistd.h>

#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

static inline const char *path_of(int fd, char *path)
{
    char link[32];

    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    const ssize_t length = readlink(link, path, PATH_MAX - 1);
    path[length > 0 ? length : 0] = '\0';
    return path;
}

#define FD_PATH path_of(fd, (char[PATH_MAX]){0})

#endif
