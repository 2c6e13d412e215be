#include "aggregation/store/mpio/chunk_index.h"

#include "aggregation/store/mpio/stand_in.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>

/* What we remember of one dataset until its file closes. */
struct notes {
    struct known_chunks known;
    bool allocated_early;
    enum { MASKS_UNKNOWN, MASKS_NONE, MASKS_SEEN } masks; /* whether any chunk has skipped a filter */
    enum { INDEX_AS_FOUND, INDEX_MAY_BE_ABSENT, INDEX_PRESENT } index;

    /*
     * H5Dwrite_chunk leaves the chunk's previous filter mask in a one-entry cache, which in a parallel file
     * only the next such call replaces, a shrink empties, or the rank's last handle ends. Until then HDF5 may
     * misread it.
     */
    struct extent stale; /* the last chunk entered, if its cached mask may be wrong; the same on every rank */
    bool stale_is_cached; /* this rank has had the dataset open ever since */
};

static struct notes *notes_of(const struct dataset *dataset)
{
    return map_get(&mpio_store_of(dataset->file)->notes, dataset->address);
}

static struct notes *make_notes(struct file *file, uint64_t address, struct failure *failure)
{
    struct notes *notes = map_get(&mpio_store_of(file)->notes, address);
    if (notes)
        return notes;

    notes = failure_calloc(failure, 1, sizeof *notes);
    if (!notes || !map_add(&mpio_store_of(file)->notes, address, notes, failure)) {
        free(notes);
        return NULL;
    }
    notes->known.lost = LOST_EVERYTHING;
    return notes;
}

static void lose_track_of_one(struct notes *notes)
{
    notes->known.lost = LOST_EVERYTHING;
    if (notes->masks == MASKS_NONE)
        notes->masks = MASKS_UNKNOWN;
}

static void lose_track_of_all(struct mpio_store *store)
{
    for (size_t i = 0; i < store->notes.capacity; i++)
        if (store->notes.slots[i].value)
            lose_track_of_one(store->notes.slots[i].value);
}

void chunk_index_note(struct file *file, uint64_t address, enum store_event event)
{
    struct mpio_store *store = mpio_store_of(file);
    struct notes *notes = address ? make_notes(file, address, NULL) : NULL;

    if (!notes) {
        lose_track_of_all(store);
    } else if (event == STORE_CHANGED) {
        lose_track_of_one(notes);
    } else if (event == STORE_FIRST_HANDLE) {
        notes->stale_is_cached = false; /* the next dataset at that address may even be a new one */
    } else {
        known_chunks_forget(&notes->known, LOST_EVERYTHING, &store->known_room);
        *notes = (struct notes){.known.since_creation = true,
                                .allocated_early = h5.old_parallel_filters && event == STORE_CREATED,
                                .masks = MASKS_NONE,
                                .index = INDEX_MAY_BE_ABSENT};
    }
}

bool chunk_index_is_allocated_early(const struct dataset *dataset)
{
    const struct notes *notes = notes_of(dataset);
    return dataset->allocates_early || (notes && notes->allocated_early);
}

static void free_notes(void *notes)
{
    known_chunks_forget(&((struct notes *)notes)->known, LOST_EVERYTHING, &(size_t){0});
    free(notes);
}

void chunk_index_close(struct mpio_store *store)
{
    map_free(&store->notes, free_notes);
}

/* A chunk that HDF5 fills unasked passes for one never written, unless it could have a mask. */
enum lost_track chunk_index_prepare(const struct dataset *dataset, struct failure *failure)
{
    const struct notes *notes = make_notes(dataset->file, dataset->address, failure);
    const bool may_be_masked = dataset->needs_hdf5_filters || dataset->raw_edges;

    return !notes || (may_be_masked && notes->known.since_creation) ? LOST_EVERYTHING : notes->known.lost;
}

void chunk_index_find(const struct dataset *dataset, enum lost_track lost, const struct schedule *schedule,
                      struct failure *failure)
{
    struct known_chunks *known = &notes_of(dataset)->known;
    uint64_t corner[MAX_DIMENSIONS];

    known_chunks_forget(known, larger(lost, known->lost), &mpio_store_of(dataset->file)->known_room);
    for (size_t i = 0; i < schedule->chunk_count; i++) {
        struct placement *placement = &schedule->placements[i];
        grid_corner(&dataset->grid, placement->chunk, corner);
        if (!known_chunks_find(known, &dataset->grid, corner, &placement->old))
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
uint64_t chunk_index_entry_bytes(const struct dataset *dataset)
{
    enum { ENTRY_BYTES = 16 };
    return 2 * (ENTRY_BYTES + sizeof(uint64_t) * dataset->grid.dimensions);
}

static void note_stale_mask(struct notes *notes, const struct extent *chunk)
{
    notes->stale = chunk ? *chunk : (struct extent){0};
    notes->stale_is_cached = chunk;
}

static void note_entry(struct notes *notes, uint32_t masks)
{
    notes->index = INDEX_PRESENT;
    if (masks != 0)
        notes->masks = MASKS_SEEN;
}

void chunk_index_place(const struct dataset *dataset, struct placement *placement, struct failure *failure)
{
    struct notes *notes = notes_of(dataset);
    const struct extent *old = &placement->old;
    struct extent *fresh = &placement->fresh;
    uint64_t corner[MAX_DIMENSIONS];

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
        stand_in_write(dataset->id, corner, &other, failure);
    }
    stand_in_write(dataset->id, corner, fresh, failure);
    known_chunks_enter(&notes->known, &dataset->grid, corner, fresh,
                       &mpio_store_of(dataset->file)->known_room);
    note_entry(notes, old->mask | fresh->mask);

    /* A rank's cache may get 0, or the old mask, or the mask that it wrongly held for this chunk before. */
    const bool suspect = unknown || fresh->mask != 0 || old->mask != 0 ||
                         (notes->stale.bytes > 0 && notes->stale.offset == old->offset);
    note_stale_mask(notes, suspect ? fresh : NULL);
}

bool chunk_index_has_true_masks(const struct dataset *dataset)
{
    const struct notes *notes = notes_of(dataset);
    return !notes || notes->stale.bytes == 0;
}

/* The filters that we have codecs for take every chunk. */
static bool may_skip_a_filter(const struct dataset *dataset)
{
    for (size_t i = 0; i < dataset->filter_count; i++)
        if ((dataset->filters[i].flags & H5Z_FLAG_OPTIONAL) && !pipeline_knows(dataset->filters[i].id))
            return true;
    return false;
}

/*
 * HDF5's collective read ignores filter masks: in 1.10.8 all, and later those of chunks in a rank's cache. In
 * 1.10.8 it also unfilters raw edge chunks, and fails on absent ones, as a serial program leaves. From 1.14,
 * if the dataset has no index, the ranks that select something return at once and the others wait for them.
 * HDF5's own write of nothing would have made one, and without COMPRESS the dataset would have had one from
 * the start.
 */
bool chunk_index_suits_collective_read(const struct dataset *dataset)
{
    const struct notes *notes = notes_of(dataset) ? notes_of(dataset) : &(struct notes){0};
    const bool early = chunk_index_is_allocated_early(dataset);
    const bool is_as_created = notes->masks == MASKS_NONE; /* but for our writes */
    const bool may_lack_index = notes->index == INDEX_MAY_BE_ABSENT ||
                                (notes->index == INDEX_AS_FOUND && dataset->has_compress_pipeline);
    const bool is_full = dataset->allocates_early || (early && is_as_created);

    /* Where nothing is filled, its absent chunks do not read as they do independently. */
    if (dataset->raw_edges || !dataset->fills_new_chunks)
        return false;
    if (h5.old_parallel_filters ? !is_full : may_lack_index && !early)
        return false;
    if (is_as_created && !early && !dataset->allocates_late)
        return true;
    return notes->masks != MASKS_SEEN && !may_skip_a_filter(dataset);
}

void chunk_index_note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                                   uint32_t mask)
{
    struct notes *notes = notes_of(dataset);
    struct extent fresh;

    if (!notes)
        return;
    note_entry(notes, old->mask | mask);
    note_stale_mask(notes, NULL);
    if (chunk_index_locate(dataset, chunk, &fresh, NULL)) {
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
    notes->known.lost = larger(notes->known.lost, LOST_EXTENTS);
}

void chunk_index_note_empty_write(const struct dataset *dataset)
{
    struct notes *notes = make_notes(dataset->file, dataset->address, NULL);

    if (notes && notes->index == INDEX_AS_FOUND)
        notes->index = INDEX_MAY_BE_ABSENT;
}
