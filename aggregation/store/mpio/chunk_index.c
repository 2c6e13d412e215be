#include "aggregation/store/mpio/chunk_index.h"

#include "aggregation/store/mpio/stand_in.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

/* MPI counts are ints. */
#define LARGEST_READ_BYTES GIB

/* What we remember of one dataset until its file closes. */
struct notes {
    struct ledger ledger;
    bool allocated_early;
    struct extent stale;  /* the last chunk entered, if HDF5 may have the wrong mask for it; else empty */
    bool stale_is_cached; /* this rank has had the dataset open ever since */
};

static struct notes *notes_of(const struct dataset *dataset)
{
    return map_get(&dataset->file->notes, dataset->address);
}

static struct notes *make_notes(struct file *file, uint64_t address, struct failure *failure)
{
    struct notes *notes = map_get(&file->notes, address);
    if (notes)
        return notes;

    notes = failure_calloc(failure, 1, sizeof *notes);
    if (!notes || !map_add(&file->notes, address, notes, failure)) {
        free(notes);
        return NULL;
    }
    notes->ledger.doubt = DOUBT_EVERYTHING;
    return notes;
}

void chunk_index_note_creation(struct file *file, uint64_t address, bool allocated_early)
{
    struct notes *notes = make_notes(file, address, &(struct failure){0});

    if (!notes)
        return;
    ledger_forget(&notes->ledger, DOUBT_EVERYTHING, &file->ledger_room);
    *notes = (struct notes){.ledger.since_creation = true, .allocated_early = allocated_early};
}

bool chunk_index_is_allocated_early(const struct dataset *dataset)
{
    const struct notes *notes = notes_of(dataset);
    return dataset->allocates_early || (notes && notes->allocated_early);
}

void chunk_index_doubt(struct file *file, uint64_t address)
{
    struct notes *notes = map_get(&file->notes, address);

    if (notes)
        notes->ledger.doubt = DOUBT_EVERYTHING;
    for (size_t i = 0; address == 0 && i < file->notes.capacity; i++)
        if ((notes = file->notes.slots[i].value))
            notes->ledger.doubt = DOUBT_EVERYTHING;
}

static void free_notes(void *notes)
{
    ledger_forget(&((struct notes *)notes)->ledger, DOUBT_EVERYTHING, &(size_t){0});
    free(notes);
}

void chunk_index_close(struct file *file)
{
    map_free(&file->notes, free_notes);
}

/* A chunk that HDF5 fills unasked passes for one never written, unless it could have a mask. */
enum ledger_doubt chunk_index_prepare(const struct dataset *dataset, struct failure *failure)
{
    const struct notes *notes = make_notes(dataset->file, dataset->address, failure);
    const bool may_be_masked = dataset->needs_hdf5_filters || dataset->raw_edges;

    return !notes || (may_be_masked && notes->ledger.since_creation) ? DOUBT_EVERYTHING : notes->ledger.doubt;
}

void chunk_index_find(const struct dataset *dataset, enum ledger_doubt doubt, struct placement *placements,
                      size_t count, struct failure *failure)
{
    struct ledger *ledger = &notes_of(dataset)->ledger;
    uint64_t corner[MAX_DIMENSIONS];

    ledger_forget(ledger, larger(doubt, ledger->doubt), &dataset->file->ledger_room);
    for (struct placement *placement = placements; placement < placements + count; placement++) {
        grid_corner(&dataset->grid, placement->chunk, corner);
        if (!ledger_find(ledger, &dataset->grid, corner, &placement->old))
            chunk_index_locate(dataset, placement->chunk, &placement->old, failure);
    }
}

bool chunk_index_locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                        struct failure *failure)
{
    const struct notes *notes = notes_of(dataset);
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&dataset->grid, chunk, corner);
    if (!stand_in_read(dataset->id, corner, extent, failure))
        return false;
    if (notes && notes->stale_is_cached && notes->stale.offset == extent->offset &&
        notes->stale.bytes == extent->bytes)
        extent->mask = notes->stale.mask;
    return true;
}

bool chunk_index_read(const struct dataset *dataset, const struct extent *extent, void *out,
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

bool chunk_index_check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure)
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
uint64_t chunk_index_index_bytes(const struct dataset *dataset)
{
    enum { ENTRY_BYTES = 16 };
    return 2 * (ENTRY_BYTES + sizeof(uint64_t) * dataset->grid.dimensions);
}

static void note_stale_mask(struct notes *notes, const struct extent *chunk)
{
    notes->stale = chunk ? *chunk : (struct extent){0};
    notes->stale_is_cached = chunk;
}

bool chunk_index_place(const struct dataset *dataset, struct placement *placement, struct failure *failure)
{
    struct notes *notes = notes_of(dataset);
    const struct extent *old = &placement->old;
    struct extent *fresh = &placement->fresh;
    uint64_t corner[MAX_DIMENSIONS];
    bool placed = true;

    /*
     * A chunk that was absent can still have a mask. Late allocation may have filled it since it was looked
     * up, and the index of a one-chunk dataset remembers the mask of a chunk that a shrink dropped.
     */
    const bool unknown =
        old->bytes == 0 && (dataset->allocates_late || dataset->max_bytes <= dataset->grid.chunk_bytes);

    /* HDF5 keeps the old mask in the index unless the size changes, and that of a filled chunk is unknown. */
    grid_corner(&dataset->grid, placement->chunk, corner);
    if (unknown || ((old->bytes == fresh->bytes || old->bytes == 0) && old->mask != fresh->mask)) {
        struct extent other = {.bytes = fresh->bytes == 1 ? 2 : 1, .mask = fresh->mask};
        placed = stand_in_write(dataset->id, corner, &other, failure);
    }
    placed &= stand_in_write(dataset->id, corner, fresh, failure);
    ledger_enter(&notes->ledger, &dataset->grid, corner, fresh, &dataset->file->ledger_room);

    /* A rank's cache may get 0, or the old mask, or the mask that it wrongly held for this chunk before. */
    const bool suspect = unknown || fresh->mask != 0 || old->mask != 0 ||
                         (notes->stale.bytes > 0 && notes->stale.offset == old->offset);
    note_stale_mask(notes, suspect ? fresh : NULL);
    return placed;
}

/*
 * From 1.14, every H5Dread and H5Dwrite under collective metadata reads loads the top of the chunk index,
 * with a broadcast unless all ranks have done so lately. A read by one rank relies on the write before it for
 * that.
 */
static void load_index(const struct dataset *dataset, struct failure *failure)
{
    hid_t type = h5.Dget_type(dataset->id);
    hid_t nothing = h5.Dget_space(dataset->id);

    h5.Sselect_none(nothing);
    real_hdf5_check(h5.Dread(dataset->id, type, nothing, nothing, H5P_DEFAULT, NULL),
                    "loading the chunk index", failure);
    real_hdf5_release(nothing);
    real_hdf5_release(type);
}

void chunk_index_settle(const struct dataset *dataset, bool wrote, struct failure *failure)
{
    const struct file *file = dataset->file;

    if (wrote && file->needs_sync)
        real_mpi_check(mpi.File_sync(*file->handle), "syncing the file", failure);

    /*
     * Changing a pinned entry can pass HDF5's threshold of dirty metadata without starting its flush. The
     * next access starts it, and that must not be one that the program makes on one rank.
     */
    real_hdf5_identify(dataset->id, &(uint64_t){0}, NULL, failure);
    if (file->collective_metadata_reads && !h5.old_parallel_filters)
        load_index(dataset, failure);
}

bool chunk_index_has_stale_mask(const struct dataset *dataset)
{
    const struct notes *notes = notes_of(dataset);
    return notes && notes->stale.bytes > 0;
}

void chunk_index_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                                   uint32_t mask)
{
    struct notes *notes = notes_of(dataset);
    struct extent fresh;

    note_stale_mask(notes, NULL);
    if (chunk_index_locate(dataset, chunk, &fresh, &(struct failure){0})) {
        const uint32_t cached = fresh.mask;
        fresh.mask = fresh.bytes == old->bytes ? old->mask : mask;
        if (fresh.mask != 0 || old->mask != 0 || cached != 0)
            note_stale_mask(notes, &fresh);
    }
}

void chunk_index_note_shrink(const struct dataset *dataset)
{
    struct notes *notes = notes_of(dataset);

    if (!notes)
        return;
    note_stale_mask(notes, NULL);
    notes->ledger.doubt = larger(notes->ledger.doubt, DOUBT_EXTENTS);
}

bool chunk_index_corrects_mask(const struct file *file, uint64_t address)
{
    const struct notes *notes = map_get(&file->notes, address);
    return notes && notes->stale_is_cached;
}

void chunk_index_note_first_handle(const struct file *file, uint64_t address)
{
    struct notes *notes = map_get(&file->notes, address);
    if (notes)
        notes->stale_is_cached = false;
}
