#include "interpose/report/report_file.h"

#include "support/clock.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HDF5_SIGNATURE "\211HDF\r\n\032\n"

/* An append takes milliseconds. Whoever holds the lock for 2 s has been stopped, or is not one of us. */
enum { LOCK_TRIES = 1000, LOCK_POLL_MICROSECONDS = 2000, MIN_USER_BLOCK_BYTES = 512 };

/* Once the site has moved the file away, anyone may put something else under its name. */
static int open_in_folder(const char *folder)
{
    static char path[PATH_MAX + NAME_MAX];
    static uint64_t owner;
    const uint64_t caller = hash_mix(hash_text(folder), (uint64_t)getpid());
    struct stat file;
    int fd = owner == caller ? log_open(path, O_NOFOLLOW) : -1;

    if (fd >= 0 && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() &&
        file.st_nlink == 1)
        return fd;
    if (fd >= 0)
        close(fd);
    owner = caller;
    snprintf(path, sizeof path, "%s/%lld-%d-%016" PRIx64 ".jsonl", folder, (long long)time(NULL), getpid(),
             hash_mix(caller, clock_nanoseconds()));
    return log_open(path, O_CREAT | O_EXCL);
}

/* The signature comes after the user block, whose size is 0 or a power of two. */
static bool is_hdf5(int fd)
{
    char signature[sizeof HDF5_SIGNATURE] = "";

    for (off_t at = 0; pread(fd, signature, sizeof signature - 1, at) > 0;
         at = at ? 2 * at : MIN_USER_BLOCK_BYTES)
        if (strcmp(signature, HDF5_SIGNATURE) == 0)
            return true;
    return false;
}

/* O_APPEND alone keeps lines apart on local disks and on Lustre, which may have no locks. On NFS it does not.
 */
static void lock(int fd)
{
    static bool has_waited_in_vain;

    for (int tries = 1; flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK && !has_waited_in_vain;
         tries++) {
        has_waited_in_vain = tries == LOCK_TRIES;
        usleep(LOCK_POLL_MICROSECONDS);
    }
}

/* NULL, or why it failed. A line that a kill or a full disk has torn is ended first, so it spoils no other.
 */
static const char *append(int fd, int reader, const char *line)
{
    char last = '\n';

    if (is_hdf5(reader))
        return "it is an HDF5 file, and is left as it is";
    lock(fd);
    const bool is_torn = pread(reader, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';
    const char *cause =
        (!is_torn || log_write(fd, "\n", 1)) && log_write(fd, line, strlen(line)) ? NULL : strerror(errno);
    flock(fd, LOCK_UN); /* a child that another thread has forked would keep it past close() */
    return cause;
}

void report_file_append(const char *path, const char *line)
{
    static bool has_warned;
    struct stat target = {0};
    const bool is_folder = stat(path, &target) == 0 && S_ISDIR(target.st_mode);
    const int reader = S_ISREG(target.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    const int fd = is_folder ? open_in_folder(path) : log_open(path, O_CREAT);
    const char *cause = fd < 0 ? strerror(errno) : append(fd, reader, line);

    if (fd >= 0 && close(fd) != 0 && !cause)
        cause = strerror(errno);
    if (reader >= 0)
        close(reader);
    if (cause && !has_warned)
        log_warning("cannot write H5SLUICE_REPORT file %s: %s", text_word(path).text, cause);
    has_warned |= cause != NULL;
}
