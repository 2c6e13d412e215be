#include "aggregation/store/mpio/reservation.h"

#include "support/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* HDF5 hands out small allocations from blocks that it has already counted, and grows the chunk index. */
#define SLACK_BYTES (32 * KIB)

/* Opening the file is dear on a parallel file system, so each time sets aside a little more than is asked. */
enum { AHEAD_SHARE = 32 };
#define LEAST_AHEAD_BYTES (64 * KIB)
#define MOST_AHEAD_BYTES (64 * MIB)

/* The file system that last refused: a job writes to few. */
static struct {
    bool known;
    dev_t device;
} refuser;

void reservation_open(struct reservation *reservation, const char *path)
{
    struct stat status;

    if (path && stat(path, &status) == 0 && !(refuser.known && refuser.device == status.st_dev))
        *reservation = (struct reservation){.path = strdup(path), status.st_dev, status.st_ino};
    reservation->is_wanted = true;
}

static uint64_t size_limit_bytes(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

uint64_t reservation_room_bytes(const struct reservation *reservation, uint64_t file_bytes)
{
    if (!reservation->is_wanted)
        return UINT64_MAX;
    const uint64_t end = smaller(size_limit_bytes(), reservation->path ? reservation->end : UINT64_MAX);
    return end - smaller(end, file_bytes + SLACK_BYTES);
}

/* -1 also if the program has renamed the file, whose name may now be another's. */
static int open_same_file(const struct reservation *reservation, struct stat *status)
{
    const int fd = open(reservation->path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    if (fd < 0 || (fstat(fd, status) == 0 && status->st_dev == reservation->device &&
                   status->st_ino == reservation->inode))
        return fd;
    close(fd);
    return -1;
}

/* Gives 0 or errno. */
static int allocate(struct reservation *reservation, int fd, uint64_t start, uint64_t end)
{
    if (fallocate(fd, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(end - start)) < 0)
        return errno;
    reservation->end = end;
    return 0;
}

static bool is_lack_of_space(int error)
{
    return error == ENOSPC || error == EDQUOT || error == EFBIG;
}

static bool set_aside(struct reservation *reservation, uint64_t start, uint64_t end, uint64_t limit,
                      struct failure *failure)
{
    const uint64_t ahead = smaller(larger(start / AHEAD_SHARE, LEAST_AHEAD_BYTES), MOST_AHEAD_BYTES);
    struct stat status;
    const int fd = open_same_file(reservation, &status);

    if (fd < 0)
        return true;
    /* On tmpfs, space set aside past the limit on file size raises SIGXFSZ, although the size is kept. */
    int error = allocate(reservation, fd, start, smaller(end + ahead, limit));
    if (is_lack_of_space(error))
        error = allocate(reservation, fd, start, end);
    close(fd);

    if (error == EOPNOTSUPP || error == ENOSYS || error == EINVAL) {
        refuser.known = true;
        refuser.device = reservation->device;
        free(reservation->path);
        reservation->path = NULL;
    }
    return !is_lack_of_space(error) ||
           FAILURE_ERRNO(failure, error, "reserving %" PRIu64 " bytes", end - start);
}

bool reservation_extend(struct reservation *reservation, uint64_t file_bytes, uint64_t more_bytes,
                        struct failure *failure)
{
    const uint64_t end = file_bytes + more_bytes + SLACK_BYTES;

    if (more_bytes == 0 || !reservation->is_wanted)
        return true;
    reservation->was_asked = true; /* even a call that fails may take some */
    const uint64_t limit = size_limit_bytes();
    if (end > limit)
        return FAILURE_ERRNO(failure, EFBIG,
                             "the file may grow to %" PRIu64 " bytes, past the limit on file size", end);
    return !reservation->path || end <= reservation->end ||
           set_aside(reservation, file_bytes - smaller(file_bytes, SLACK_BYTES), end, limit, failure);
}

void reservation_note_truncation(struct reservation *reservation)
{
    reservation->end = 0;
}

/* Truncating frees the blocks past the end. The size that fstat() gives can lag behind, as on FUSE mounts. */
void reservation_close(struct reservation *reservation, uint64_t file_bytes)
{
    struct stat status;
    const int fd = reservation->path && reservation->was_asked && file_bytes > 0
                       ? open_same_file(reservation, &status)
                       : -1;

    if (fd >= 0) {
        while (ftruncate(fd, (off_t)larger(file_bytes, (uint64_t)status.st_size)) < 0 && errno == EINTR)
            continue;
        close(fd);
    }
    free(reservation->path);
}
