/*
 * A library to preload. It lets the calls that change or sync anything under $WATCHER_FOLDER run one at a
 * time, across all processes, and numbers them from 0. $WATCHER_LOG gets a line for each: the call, the
 * file's name, and the bytes of disk that the folder then takes.
 *
 *   WATCHER_KILL_AT=N    every process is killed at its first call with this number or a higher one
 *   WATCHER_COPIES=PATH  the folder is copied to PATH/N before each call: what a kill there would leave
 *
 * A kill can also end a write at a page's edge, so a write that crosses one is made as two calls.
 */
#include "preloaded.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { LINE_BYTES = 64, PAGE_BYTES = 4096, OPEN_FOLDERS = 8 };

/* Only the thread that holds the log's lock uses these. */
static char copy[PATH_MAX];
static long long disk_bytes;

static const char *required(const char *variable)
{
    const char *value = getenv(variable);

    EXPECT(value);
    return value;
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    char target[2 * PATH_MAX];

    (void)place;
    if (kind == FTW_F)
        disk_bytes += status->st_blocks * 512LL;
    if (!*copy)
        return 0;
    snprintf(target, sizeof target, "%s%s", copy, path + strlen(required("WATCHER_FOLDER")));
    if (kind == FTW_D)
        return mkdir(target, S_IRWXU);

    const int from = open(path, O_RDONLY);
    const int to = open(target, O_WRONLY | O_CREAT, S_IRUSR | S_IWUSR);
    EXPECT(from >= 0 && to >= 0 && sendfile(to, from, NULL, (size_t)status->st_size) == status->st_size);
    close(from);
    close(to);
    return 0;
}

static bool is_watched(const char *path)
{
    const char *folder = getenv("WATCHER_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0 && path[strlen(folder)] == '/';
}

/* Gives the locked log, or -1 for a path that is not watched. */
static int begin(const char *call, const char *path)
{
    const char *kill_at = getenv("WATCHER_KILL_AT");
    const char *copies = getenv("WATCHER_COPIES");

    if (!is_watched(path))
        return -1;
    const int log =
        open(required("WATCHER_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    EXPECT(log >= 0 && flock(log, LOCK_EX) == 0);
    const long number = lseek(log, 0, SEEK_END) / LINE_BYTES;
    if (kill_at && number >= strtol(kill_at, NULL, 10))
        raise(SIGKILL);
    if (copies)
        snprintf(copy, sizeof copy, "%s/%ld", copies, number);
    disk_bytes = 0;
    EXPECT(nftw(required("WATCHER_FOLDER"), visit, OPEN_FOLDERS, FTW_PHYS) == 0);
    EXPECT(dprintf(log, "%-15s %-31.31s %15lld\n", call, strrchr(path, '/') + 1, disk_bytes) == LINE_BYTES);
    return log;
}

static void end(int log)
{
    const int error = errno;

    if (log >= 0)
        close(log);
    errno = error;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` brings its own. */
#define WATCH(type, function, path, parameters, arguments) \
    type function parameters                               \
    {                                                      \
        const int log = begin(#function, path);            \
        const type result = REAL(function) arguments;      \
        end(log);                                          \
        return result;                                     \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the headers use reserved names. */
WATCH(ssize_t, write, FD_PATH, (int fd, const void *data, size_t bytes), (fd, data, bytes))
WATCH(ssize_t, writev, FD_PATH, (int fd, const struct iovec *parts, int count), (fd, parts, count))
WATCH(ssize_t, pwritev, FD_PATH, (int fd, const struct iovec *parts, int count, off_t offset),
      (fd, parts, count, offset))
WATCH(ssize_t, pwrite64, FD_PATH, (int fd, const void *data, size_t bytes, off_t offset),
      (fd, data, bytes, offset))
WATCH(int, fsync, FD_PATH, (int fd), (fd))
WATCH(int, fdatasync, FD_PATH, (int fd), (fd))
WATCH(int, ftruncate, FD_PATH, (int fd, off_t bytes), (fd, bytes))
WATCH(int, ftruncate64, FD_PATH, (int fd, off_t bytes), (fd, bytes))
WATCH(int, fallocate, FD_PATH, (int fd, int mode, off_t offset, off_t bytes), (fd, mode, offset, bytes))
WATCH(int, fallocate64, FD_PATH, (int fd, int mode, off_t offset, off_t bytes), (fd, mode, offset, bytes))
WATCH(int, unlink, path, (const char *path), (path))
WATCH(int, rmdir, path, (const char *path), (path))

ssize_t pwrite(int fd, const void *data, size_t bytes, off_t offset)
{
    const size_t first_bytes = PAGE_BYTES - (size_t)offset % PAGE_BYTES;

    if (first_bytes >= bytes || !is_watched(FD_PATH))
        return pwrite64(fd, data, bytes, offset);
    const ssize_t first = pwrite64(fd, data, first_bytes, offset);
    if (first != (ssize_t)first_bytes)
        return first;
    const ssize_t rest = pwrite64(fd, (const char *)data + first, bytes - first_bytes, offset + first);
    return first + (rest > 0 ? rest : 0);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
