#include "aggregation/store/mpio/mpio_store.h"

#include "aggregation/store/mpio/assumptions.h"
#include "aggregation/store/mpio/output.h"
#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/store/quirks/incremental.h"
#include "aggregation/store/quirks/old_resize.h"
#include "aggregation/store/quirks/prefill.h"
#include "support/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* MPI counts are ints. */
#define LARGEST_READ_BYTES GIB

/* An extent takes up to 80 bytes, so those that are known of one file take a megabyte. */
enum { MOST_KNOWN_EXTENTS = 12000 };

/* Gives how many bytes the file had there. */
static size_t read_at(const struct file *file, uint64_t offset, void *out, size_t bytes,
                      struct failure *failure)
{
    size_t done = 0;

    for (bool whole = true; whole && done < bytes;) {
        const int part_bytes = (int)smaller(bytes - done, LARGEST_READ_BYTES);
        MPI_Status status = {0};
        MPI_Count read = 0;
        if (real_mpi_check(mpi.File_read_at(*mpio_store_of(file)->handle,
                                            (MPI_Offset)offset + (MPI_Offset)done, (char *)out + done,
                                            part_bytes, mpi.byte, &status),
                           "reading a stored chunk", failure))
            mpi.Get_elements_x(&status, mpi.byte, &read);
        done += read > 0 ? (size_t)read : 0;
        whole = read == part_bytes;
    }
    return done;
}

static bool read_chunk(const struct dataset *dataset, uint64_t chunk, const struct extent *extent, void *out,
                       struct failure *failure)
{
    const size_t bytes = read_at(dataset->file, extent->offset, out, extent->bytes, failure);

    return bytes == extent->bytes ||
           FAILURE(failure, "reading a stored chunk: got %zu of %" PRIu32 " bytes of chunk %" PRIu64, bytes,
                   extent->bytes, chunk);
}

static struct file_bounds bounds(const struct file *file)
{
    const struct mpio_store *store = mpio_store_of(file);
    const H5FD_t *driver = real_hdf5_driver_state(store->handle, store->driver);

    return (struct file_bounds){driver ? driver->base_addr : 0, mpio_store_end(store)};
}

static size_t read_bytes(const struct file *file, uint64_t offset, void *out, size_t bytes)
{
    return read_at(file, offset, out, bytes, NULL);
}

static bool write_bytes(const struct file *file, uint64_t offset, const void *data, size_t bytes,
                        struct failure *failure)
{
    MPI_Status status;

    return real_mpi_check(mpi.File_write_at(*mpio_store_of(file)->handle, (MPI_Offset)offset, data,
                                            (int)bytes, mpi.byte, &status),
                          "writing to the file", failure);
}

static void trim(struct file *file)
{
    uint64_t end = mpio_store_end(mpio_store_of(file));

    if (team_agree_on_max(&file->team, &end, 1, NULL) && end > 0)
        mpi.File_set_size(*mpio_store_of(file)->handle, (MPI_Offset)end);
}

/* Collective. Leaves the metadata cache as HDF5's own write or resize would. */
static void touch_metadata(const struct dataset *dataset, struct failure *failure)
{
    /*
     * Changing a pinned entry can pass HDF5's threshold of dirty metadata without starting its flush. The
     * next access starts it, and that must not be one that the program makes on one rank.
     */
    real_hdf5_identify(dataset->id, &(uint64_t){0}, NULL, failure);

    /* A read by one rank relies on the write before it for this. */
    if (mpio_store_of(dataset->file)->collective_metadata_reads)
        real_hdf5_load_index(dataset->id, failure);
}

static void after_write(const struct dataset *dataset, bool wrote, struct failure *failure)
{
    const struct mpio_store *store = mpio_store_of(dataset->file);

    if (!wrote)
        chunk_index_note_empty_write(dataset);
    else if (store->needs_sync)
        real_mpi_check(mpi.File_sync(*store->handle), "syncing the file", failure);
    touch_metadata(dataset, failure);
}

static bool prepare_resize(const struct dataset *dataset, const uint64_t *kept, struct store_needs needs,
                           struct failure *failure)
{
    struct mpio_store *store = mpio_store_of(dataset->file);
    const uint64_t bytes = needs.bytes + needs.chunks * mpio_store_padding_bytes(store, needs.largest_bytes) +
                           prefill_for_growth(dataset, kept, failure);

    return (bytes == 0 || reservation_extend(&store->reservation, mpio_store_end(store), bytes, failure)) &&
           stand_in_reserve(needs.largest_bytes, failure);
}

static void set_extent(const struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    real_hdf5_check(
        (h5.old_parallel_filters ? old_resize(dataset, extent) : h5.Dset_extent(dataset->id, extent)),
        "setting the extent", failure);
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        if (extent[d] < dataset->grid.extent[d])
            chunk_index_note_shrink(dataset);
    touch_metadata(dataset, failure);
}

/* The barrier keeps a rank that goes on to reopen the file from writing before rank 0 has truncated it. */
static void close_store(struct file *file)
{
    struct mpio_store *store = mpio_store_of(file);

    reservation_close(&store->reservation, store->reservation.was_asked ? mpio_store_end(store) : 0);
    if (store->reservation.was_asked)
        team_wait(&file->team, NULL);
    chunk_index_close(store);
    stand_in_release();
    free(store);
}

/* As HDF5 decides it, from a variable or else from a hint of the file's MPI-IO. */
static bool asks_for_sync(MPI_File handle)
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

static const struct store operations = {
    .locate = chunk_index_locate,
    .read = read_chunk,
    .check_size = chunk_index_check_size,
    .hdf5_can_read = chunk_index_has_true_masks,
    .hdf5_can_read_collectively = chunk_index_suits_collective_read,
    .note = chunk_index_note,
    .note_direct_write = chunk_index_note_direct_write,
    .begin = placing_begin,
    .find = placing_find,
    .place = placing_run,
    .write = output_write,
    .end = placing_end,
    .after_write = after_write,
    .prepare_resize = prepare_resize,
    .set_extent = set_extent,
    .create = incremental_create,
    .bounds = bounds,
    .read_bytes = read_bytes,
    .write_bytes = write_bytes,
    .trim = trim,
    .close = close_store,
};

bool mpio_store_open(struct file *file, MPI_File *handle, hid_t access_list, struct failure *failure)
{
    enum { NEEDS_SYNC = STRIPING_FACTS, FACTS };
    struct mpio_store *store = failure_calloc(failure, 1, sizeof *store);
    uint64_t facts[FACTS] = {[NEEDS_SYNC] = asks_for_sync(*handle)};
    char path[PATH_MAX];
    const bool has_path =
        file->team.rank == 0 && !file->read_only && !failure->failed && path_resolve(file->name, path);

    if (!stand_in_is_intercepted(*handle))
        failure_record(failure, "HDF5's calls to MPI_File_write_at do not reach h5sluice");
    if (!failure->failed && !h5.is_tested && file->team.rank == 0)
        assumptions_check(file->name, failure);
    if (has_path && file->settings.link_threshold == LINK_THRESHOLD_AUTO)
        striping_examine(path, facts);
    if (!team_agree_on_max(&file->team, facts, FACTS, failure) || !store) {
        free(store);
        return false;
    }
    *store = (struct mpio_store){
        .store = operations,
        .handle = handle,
        .driver = h5.Pget_driver(access_list),
        .alignment_bytes = 1,
        .needs_sync = facts[NEEDS_SYNC],
        .striping = striping_learn(&file->team, facts),
        .known_room = MOST_KNOWN_EXTENTS,
    };
    h5.Pget_alignment(access_list, &store->alignment_threshold_bytes, &store->alignment_bytes);
    h5.Pget_all_coll_metadata_ops(access_list, &store->collective_metadata_reads);
    if (file->settings.reserve)
        reservation_open(&store->reservation, has_path ? path : NULL);
    store->store.may_link = striping_matters(&store->striping);
    file->store = &store->store;
    return true;
}
