#include "aggregation/storage.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

/* MPI counts are ints. */
#define LARGEST_READ_BYTES GIB

char storage_stand_in[1];
_Atomic bool storage_has_corrected;

/* The last chunk that was entered in a dataset's index, if HDF5 may have the wrong mask for it. */
struct stale_mask {
    struct extent chunk; /* the same on every rank; empty if there is no such chunk */
    bool cached;         /* this rank has had the dataset open ever since */
};

static struct {
    unsigned calls;
    uint64_t offset;
    uint64_t bytes;
} intercepted;

int storage_intercept(MPI_Offset offset, int count, MPI_Datatype type, MPI_Status *status)
{
    MPI_Count type_bytes = 0;

    mpi.Type_size_x(type, &type_bytes);
    intercepted.calls++;
    intercepted.offset = (uint64_t)offset;
    intercepted.bytes = (uint64_t)count * (uint64_t)type_bytes;

    /* HDF5 checks this count, and would fill the rest of the stand-in after a short read. */
    return status == MPI_STATUS_IGNORE
               ? MPI_SUCCESS
               : mpi.Status_set_elements_x(status, mpi.byte, (MPI_Count)intercepted.bytes);
}

bool storage_is_intercepted(const struct file *file)
{
    MPI_Status status;

    intercepted.calls = 0;
    mpi.File_read_at(*file->handle, 0, storage_stand_in, 0, mpi.byte, &status);
    mpi.File_write_at(*file->handle, 0, storage_stand_in, 0, mpi.byte, &status);
    return intercepted.calls == 2;
}

bool storage_locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                    struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];
    uint32_t mask = 0;

    *extent = (struct extent){0};
    grid_corner(&dataset->grid, chunk, corner);
    intercepted.calls = 0;
    herr_t status = real_hdf5_read_chunk(dataset->id, corner, &mask, storage_stand_in, UINT32_MAX);

    /* An unallocated chunk fails in the function that looks for it; a damaged index fails further down. */
    if (status < 0)
        return real_hdf5_failed_in("chunk_direct_read") ||
               real_hdf5_check(status, "looking up a chunk", failure);
    if (intercepted.calls != 1 || intercepted.bytes > UINT32_MAX)
        return FAILURE(failure, "HDF5 did not tell where chunk %" PRIu64 " is", chunk);

    const struct stale_mask *stale = map_get(&dataset->file->stale_masks, dataset->address);
    *extent = (struct extent){intercepted.offset, (uint32_t)intercepted.bytes, mask};
    if (stale && stale->cached && stale->chunk.offset == extent->offset &&
        stale->chunk.bytes == extent->bytes)
        extent->mask = stale->chunk.mask;
    return true;
}

bool storage_read(const struct dataset *dataset, const struct extent *extent, void *out,
                  struct failure *failure)
{
    for (uint64_t done = 0; done < extent->bytes;) {
        const uint64_t bytes = smaller(extent->bytes - done, LARGEST_READ_BYTES);
        MPI_Status status = {0};
        MPI_Count read = 0;
        if (!real_mpi_check(mpi.File_read_at(*dataset->file->handle,
                                             (MPI_Offset)extent->offset + (MPI_Offset)done,
                                             (char *)out + done, (int)bytes, mpi.byte, &status),
                            "reading an old chunk", failure))
            return false;
        mpi.Get_elements_x(&status, mpi.byte, &read);
        if ((uint64_t)read != bytes)
            return FAILURE(failure, "reading an old chunk: got %lld of %" PRIu64 " bytes at offset %" PRIu64,
                           (long long)read, bytes, extent->offset + done);
        done += bytes;
    }
    return true;
}

bool storage_check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure)
{
    /* The index has one byte more for a stored size than the raw size needs. */
    const unsigned field_bytes = 2 + (63 - (unsigned)__builtin_clzll(dataset->grid.chunk_bytes)) / 8;
    const uint64_t limit =
        smaller(((uint64_t)1 << 8 * field_bytes) - 1, h5.old_parallel_filters ? INT32_MAX : UINT32_MAX);

    return (bytes > 0 && bytes <= limit) ||
           FAILURE(failure, "a filtered chunk has %" PRIu64 " bytes, and HDF5 can store 1 to %" PRIu64, bytes,
                   limit);
}

/* A B-tree's nodes may be half empty, and its keys have 8 bytes for each dimension. */
uint64_t storage_index_bytes(const struct dataset *dataset)
{
    enum { ENTRY_BYTES = 16 };
    return 2 * (ENTRY_BYTES + sizeof(uint64_t) * dataset->grid.dimensions);
}

bool storage_prepare(const struct dataset *dataset, struct failure *failure)
{
    struct map *stale_masks = &dataset->file->stale_masks;
    if (map_get(stale_masks, dataset->address))
        return true;

    struct stale_mask *stale = failure_calloc(failure, 1, sizeof *stale);
    if (stale && map_add(stale_masks, dataset->address, stale, failure))
        return true;
    free(stale);
    return false;
}

static void note_stale_mask(struct stale_mask *stale, const struct extent *chunk)
{
    *stale = (struct stale_mask){*chunk, true};
    storage_has_corrected = true;
}

static bool write_stand_in(const struct dataset *dataset, const uint64_t *corner, uint32_t mask,
                           uint32_t bytes, struct failure *failure)
{
    intercepted.calls = 0;
    return real_hdf5_check(h5.Dwrite_chunk(dataset->id, H5P_DEFAULT, mask, corner, bytes, storage_stand_in),
                           "entering a chunk in the index", failure) &&
           ((intercepted.calls == 1 && intercepted.bytes == bytes) ||
            FAILURE(failure, "HDF5 did not tell where it put a chunk"));
}

bool storage_place(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                   struct extent *fresh, struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];
    bool placed = true;

    /*
     * A chunk that was absent can still have a mask. Late allocation may have filled it since it was looked
     * up, and the index of a one-chunk dataset remembers the mask of a chunk that a shrink dropped.
     */
    const bool unknown =
        old->bytes == 0 && (dataset->allocates_late || dataset->max_bytes <= dataset->grid.chunk_bytes);

    /* HDF5 keeps the old mask in the index unless the size changes. */
    grid_corner(&dataset->grid, chunk, corner);
    if (unknown || (old->bytes == fresh->bytes && old->mask != fresh->mask))
        placed = write_stand_in(dataset, corner, fresh->mask, fresh->bytes == 1 ? 2 : 1, failure);
    placed &= write_stand_in(dataset, corner, fresh->mask, fresh->bytes, failure);
    fresh->offset = intercepted.offset;

    /* A rank's cache may get 0, or the old mask, or the mask that it wrongly held for this chunk before. */
    struct stale_mask *stale = map_get(&dataset->file->stale_masks, dataset->address);
    bool suspect = unknown || fresh->mask != 0 || old->mask != 0 ||
                   (stale->chunk.bytes > 0 && stale->chunk.offset == old->offset);
    if (suspect)
        note_stale_mask(stale, fresh);
    else
        *stale = (struct stale_mask){0};
    return placed;
}

bool storage_has_stale_mask(const struct dataset *dataset)
{
    const struct stale_mask *stale = map_get(&dataset->file->stale_masks, dataset->address);
    return stale && stale->chunk.bytes > 0;
}

void storage_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                               uint32_t mask)
{
    struct stale_mask *stale = map_get(&dataset->file->stale_masks, dataset->address);
    struct extent fresh;

    storage_forget_stale_mask(dataset);
    if (stale && storage_locate(dataset, chunk, &fresh, &(struct failure){0})) {
        const uint32_t cached = fresh.mask;
        fresh.mask = fresh.bytes == old->bytes ? old->mask : mask;
        if (fresh.mask != 0 || old->mask != 0 || cached != 0)
            note_stale_mask(stale, &fresh);
    }
}

void storage_forget_stale_mask(const struct dataset *dataset)
{
    struct stale_mask *stale = map_get(&dataset->file->stale_masks, dataset->address);
    if (stale)
        *stale = (struct stale_mask){0};
}

bool storage_corrects_mask(const struct file *file, uint64_t address)
{
    const struct stale_mask *stale = map_get(&file->stale_masks, address);
    return stale && stale->cached;
}

void storage_note_first_handle(const struct file *file, uint64_t address)
{
    struct stale_mask *stale = map_get(&file->stale_masks, address);
    if (stale)
        stale->cached = false;
}
