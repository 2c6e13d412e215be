#include "aggregation/engine/file.h"

#include "aggregation/store/mpio/chunk_index.h"
#include "support/log.h"
#include "support/mpi/cores.h"
#include "support/numbers.h"
#include "support/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

/* HDF5 hands out small allocations from blocks that it has already counted, and grows the chunk index. */
#define SLACK_BYTES (32 * KIB)

/* An extent takes up to 80 bytes in a ledger, so those of one file take a megabyte. */
enum { LEDGER_EXTENTS = 12000 };

/* Each time that memory runs out, BUFFER is divided by this. */
enum { ECONOMY = 4 };

void file_start(struct file *file, hid_t access_list)
{
    file->driver = h5.Pget_driver(access_list);
    h5.Pget_alignment(access_list, &file->alignment_threshold_bytes, &file->alignment_bytes);
    h5.Pget_all_coll_metadata_ops(access_list, &file->collective_metadata_reads);
    file->ledger_room = LEDGER_EXTENTS;
    if (file->team.rank == 0 && file->settings.reserve)
        reservation_open(&file->reservation, file->name);
}

/* The barrier keeps a rank that goes on to reopen the file from writing before rank 0 has truncated it. */
void file_stop(struct file *file)
{
    reservation_close(&file->reservation,
                      file->reservation.used ? real_hdf5_allocated_end(file->handle, file->driver) : 0);
    if (file->reserved)
        team_wait(&file->team, &(struct failure){0});
    chunk_index_close(file);
    map_free(&file->stored_chunks, NULL);
}

bool file_asks_for_sync(MPI_File handle)
{
    const char *forced = getenv("HDF5_DO_MPI_FILE_SYNC");
    char value[sizeof "false"] = "";
    int found = false;
    MPI_Info hints;

    if (forced && (strcmp(forced, "1") == 0 || strcmp(forced, "TRUE") == 0))
        return true;
    if ((forced && (strcmp(forced, "0") == 0 || strcmp(forced, "FALSE") == 0)) ||
        mpi.File_get_info(handle, &hints) != MPI_SUCCESS)
        return false;
    mpi.Info_get(hints, "romio_visibility_immediate", sizeof value - 1, value, &found);
    mpi.Info_free(&hints);
    return found && strcmp(value, "false") == 0;
}

bool file_economise(struct file *file, size_t chunk_bytes, const struct failure *failure)
{
    if (file->economising && file->settings.buffer_bytes <= chunk_bytes)
        return false;
    if (!file->economising && file->team.rank == 0)
        log_warning("%s is written in smaller rounds and on one thread from now on: rank %d: %s",
                    text_word(file->name).text, failure->rank, failure->cause);
    file->economising = true;
    file->settings.buffer_bytes = divide_up(file->settings.buffer_bytes, ECONOMY);
    file->settings.threads = 1;
    return true;
}

bool file_reserve(struct file *file, uint64_t bytes, uint64_t aligned_chunks, struct failure *failure)
{
    struct rlimit limit;

    if (bytes == 0 || !file->settings.reserve)
        return true;
    const uint64_t allocated = real_hdf5_allocated_end(file->handle, file->driver);
    const uint64_t end = allocated + bytes + aligned_chunks * file->alignment_bytes + SLACK_BYTES;

    file->reserved = true;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && end > limit.rlim_cur)
        return FAILURE(failure, "the file may grow to %" PRIu64 " bytes, past the limit on file size: %s",
                       end, strerror(EFBIG));
    return reservation_extend(&file->reservation, allocated - smaller(allocated, SLACK_BYTES), end, failure);
}

void file_count_threads(struct file *file)
{
    if (file->threads > 0)
        return;
    unsigned spare = cores_available(&file->team);
    file->threads = file->settings.threads ? file->settings.threads : spare;
}
