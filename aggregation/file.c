#include "aggregation/file.h"

#include "support/cores.h"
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

/* ROMIO takes a file system's name before the path, as in "lustre:/scratch/out.h5". */
static int open_by_name(const char *name)
{
    const char *colon = strchr(name, ':');
    int fd = open(name, O_WRONLY | O_CLOEXEC);
    return fd < 0 && colon ? open(colon + 1, O_WRONLY | O_CLOEXEC) : fd;
}

void file_start(struct file *file, hid_t access_list)
{
    hid_t list = access_list == H5P_DEFAULT ? h5.Pcreate(*h5.file_access) : access_list;

    file->driver = h5.Pget_driver(list);
    h5.Pget_alignment(list, &file->alignment_threshold_bytes, &file->alignment_bytes);
    if (list != access_list)
        real_hdf5_release(list);
    file->fd = file->team.rank == 0 ? open_by_name(file->name) : -1;
}

/* Truncating a file to its own size frees the blocks past its end. Nobody may be writing meanwhile. */
static void release_reservation(const struct file *file)
{
    struct stat status;

    mpi.Barrier(file->team.comm);
    if (file->fd >= 0 && fstat(file->fd, &status) == 0)
        while (ftruncate(file->fd, status.st_size) < 0 && errno == EINTR)
            continue;
    mpi.Barrier(file->team.comm);
}

void file_stop(struct file *file)
{
    if (file->reserved)
        release_reservation(file);
    if (file->fd >= 0)
        close(file->fd);
    map_free(&file->stale_masks, free);
    map_free(&file->stored_chunks, NULL);
    map_free(&file->allocated_early, NULL);
}

bool file_reserve(struct file *file, uint64_t bytes, uint64_t aligned_chunks, struct failure *failure)
{
    const uint64_t allocated = real_hdf5_allocated_end(file->handle, file->driver);
    const uint64_t start = allocated - smaller(allocated, SLACK_BYTES);
    const uint64_t end = allocated + bytes + aligned_chunks * file->alignment_bytes + SLACK_BYTES;
    struct rlimit limit;

    file->reserved = true;
    if (bytes == 0)
        return true;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
        return FAILURE(failure, "the file may grow to %" PRIu64 " bytes, past the limit on file size: %s",
                       end, strerror(EFBIG));

    /* Any other error means that this file system cannot reserve space. */
    if (file->fd >= 0 && fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(end - start)) < 0 &&
        (errno == ENOSPC || errno == EDQUOT || errno == EFBIG))
        return FAILURE(failure, "reserving %" PRIu64 " bytes: %s", end - allocated, strerror(errno));
    return true;
}

void file_count_threads(struct file *file)
{
    if (file->threads > 0)
        return;
    unsigned spare = cores_available(&file->team);
    file->threads = file->settings.threads ? file->settings.threads : spare;
}
