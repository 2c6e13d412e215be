#include "aggregation/store/serial/serial_store.h"

#include "support/hdf5/error_stack.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct serial_store {
    struct store store;

    /*
     * The datasets, by address, that are known to have chunks that skip a filter. H5Dwrite_chunk leaves such
     * a chunk's old mask in the index or in a cache, where HDF5's own write would not.
     */
    struct map masked;
    bool all_masked; /* memory was too short for that list */

    /* Only reading a chunk tells its mask, so the last one that was located is kept for read(). */
    struct buffer located;
    const struct dataset *located_in;
    uint64_t located_chunk;

    /* One write at a time. */
    const struct dataset *dataset;
    const struct schedule *schedule;
    bool failed;

    struct map unentered; /* by address and corner: the chunks whose write has failed */
};

static struct serial_store *store_in(const struct file *file)
{
    return (struct serial_store *)file->store;
}

static void note_masked(const struct dataset *dataset)
{
    struct serial_store *store = store_in(dataset->file);

    if (!map_get(&store->masked, dataset->address) && !map_add(&store->masked, dataset->address, store, NULL))
        store->all_masked = true;
}

/*
 * Before 1.14, H5Dwrite_chunk into an empty index of the kind for a single chunk caches a mask of all ones,
 * and HDF5 then reads the chunk without its filters.
 */
static bool would_get_wrong_mask(const struct dataset *dataset)
{
    H5D_chunk_index_t kind = H5D_CHUNK_IDX_BTREE;

    return !h5.has_special_spaces && dataset->max_bytes == dataset->grid.chunk_bytes &&
           h5.Dget_chunk_index_type(dataset->id, &kind) >= 0 && kind == H5D_CHUNK_IDX_SINGLE;
}

const char *serial_store_write_refusal(const struct dataset *dataset)
{
    const struct serial_store *store = store_in(dataset->file);

    if (dataset->needs_hdf5_filters)
        return "no-codec";
    if (dataset->raw_edges)
        return "unfiltered-edges";
    if (would_get_wrong_mask(dataset))
        return "single-chunk-index";
    return store->all_masked || map_get(&store->masked, dataset->address) ? "filter-mask" : NULL;
}

/* Like H5Dread_chunk, this first stores what HDF5's own chunk cache has. It fails for an absent chunk. */
static bool measure(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                    struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];
    uint64_t bytes = 0;

    *extent = (struct extent){0};
    grid_corner(&dataset->grid, chunk, corner);
    if (h5.Dget_chunk_storage_size(dataset->id, corner, &bytes) < 0)
        return real_hdf5_failed_in("get_chunk_storage_size") ||
               real_hdf5_check(-1, "looking up a chunk", failure);
    extent->bytes = (uint32_t)bytes;
    return bytes <= UINT32_MAX || FAILURE(failure, "chunk %" PRIu64 " has %" PRIu64 " bytes", chunk, bytes);
}

static bool read_with_mask(const struct dataset *dataset, uint64_t chunk, struct extent *extent, void *out,
                           struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&dataset->grid, chunk, corner);
    return real_hdf5_check(real_hdf5_read_chunk(dataset->id, corner, &extent->mask, out, extent->bytes),
                           "reading a chunk", failure);
}

static bool locate(const struct dataset *dataset, uint64_t chunk, struct extent *extent,
                   struct failure *failure)
{
    struct serial_store *store = store_in(dataset->file);

    store->located_in = NULL;
    if (!measure(dataset, chunk, extent, failure) || extent->bytes == 0)
        return !failure->failed;
    if (!buffer_reserve(&store->located, extent->bytes, 0, failure) ||
        !read_with_mask(dataset, chunk, extent, store->located.bytes, failure))
        return false;
    store->located_in = dataset;
    store->located_chunk = chunk;
    if (extent->mask != 0)
        note_masked(dataset);
    return true;
}

static bool read_chunk(const struct dataset *dataset, uint64_t chunk, const struct extent *extent, void *out,
                       struct failure *failure)
{
    const struct serial_store *store = store_in(dataset->file);

    if (store->located_in == dataset && store->located_chunk == chunk)
        return memcpy(out, store->located.bytes, extent->bytes);
    return read_with_mask(dataset, chunk, &(struct extent){.bytes = extent->bytes}, out, failure);
}

/* H5Dwrite_chunk checks the rest, but some versions cut a size to 32 bits. */
static bool check_size(const struct dataset *dataset, uint64_t bytes, struct failure *failure)
{
    (void)dataset;
    return bytes <= UINT32_MAX ||
           FAILURE(failure, "a filtered chunk has %" PRIu64 " bytes, which is 4 GiB or more", bytes);
}

static bool always(const struct dataset *dataset)
{
    (void)dataset;
    return true;
}

static void note(struct file *file, uint64_t address, enum store_event event)
{
    if (event == STORE_CREATED)
        map_remove(&store_in(file)->masked, address);
}

static void note_direct_write(const struct dataset *dataset, uint64_t chunk, const struct extent *old,
                              uint32_t mask)
{
    (void)chunk, (void)old;
    if (mask != 0)
        note_masked(dataset);
}

static struct placing *begin(const struct dataset *dataset, struct schedule *schedule,
                             struct failure *failure)
{
    struct serial_store *store = store_in(dataset->file);

    store->dataset = dataset;
    store->schedule = schedule;
    store->failed = false;
    return team_agree(&dataset->file->team, failure) ? (struct placing *)store : NULL;
}

static void find(struct placing *placing, struct failure *failure)
{
    const struct serial_store *store = (struct serial_store *)placing;

    for (size_t i = 0; i < store->schedule->chunk_count && !failure->failed; i++) {
        struct placement *placement = &store->schedule->placements[i];
        if (locate(store->dataset, placement->chunk, &placement->old, failure) && placement->old.mask != 0)
            failure_record(failure, "chunk %" PRIu64 " skips a filter", placement->chunk);
    }
}

static bool place(struct placing *placing, size_t round, struct failure *failure)
{
    (void)round;
    return team_agree(&((struct serial_store *)placing)->dataset->file->team, failure);
}

/*
 * After a failed write HDF5 remembers the chunk's new place, which its index lacks, and enters no second
 * write of the same size there. So one of another size goes first.
 */
static herr_t write_chunk(struct serial_store *store, const struct placement *placement, const void *bytes)
{
    const struct dataset *dataset = store->dataset;
    const struct extent *fresh = &placement->fresh;
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(&dataset->grid, placement->chunk, corner);
    const uint64_t key = grid_hash(&dataset->grid, dataset->address, corner);
    const bool is_retry = map_remove(&store->unentered, key);
    if ((!is_retry ||
         h5.Dwrite_chunk(dataset->id, H5P_DEFAULT, 0, corner, fresh->bytes == 1 ? 2 : 1, "\0") >= 0) &&
        h5.Dwrite_chunk(dataset->id, H5P_DEFAULT, fresh->mask, corner, fresh->bytes, bytes) >= 0)
        return 0;
    map_add(&store->unentered, key, store, NULL);
    return -1;
}

static void write_round(struct placing *placing, size_t round, const unsigned char *stored,
                        struct failure *failure)
{
    struct serial_store *store = (struct serial_store *)placing;
    const struct placements own = schedule_part(store->schedule, 0, round);
    uint64_t bytes = 0;

    store->located_in = NULL;
    for (const struct placement *placement = own.items; placement < own.items + own.count; placement++) {
        if (!real_hdf5_check(write_chunk(store, placement, stored + placement->stored_offset),
                             "writing a chunk", failure)) {
            store->failed = true;
            error_stack_keep();
            return;
        }
        bytes += placement->fresh.bytes;
    }
    LOG(LOG_IO, "dataset=%s round=%zu strategy=serial chunks=%zu bytes=%" PRIu64, store->dataset->label,
        round, own.count, bytes);
}

static bool end(struct placing *placing)
{
    return !((struct serial_store *)placing)->failed;
}

static void after_write(const struct dataset *dataset, bool wrote, struct failure *failure)
{
    (void)dataset, (void)wrote, (void)failure;
}

static hid_t create(struct file *file, hid_t creation_list, store_creator *creator, const void *context)
{
    (void)file, (void)creation_list, (void)creator, (void)context;
    return H5I_INVALID_HID;
}

static void close_store(struct file *file)
{
    struct serial_store *store = store_in(file);

    map_free(&store->masked, NULL);
    map_free(&store->unentered, NULL);
    buffer_free(&store->located);
    free(store);
}

bool serial_store_open(struct file *file, struct failure *failure)
{
    struct serial_store *store = failure_calloc(failure, 1, sizeof *store);

    if (!store)
        return false;
    store->store = (struct store){
        .locate = locate,
        .read = read_chunk,
        .check_size = check_size,
        .hdf5_can_read = always,
        .hdf5_can_read_collectively = always,
        .note = note,
        .note_direct_write = note_direct_write,
        .begin = begin,
        .find = find,
        .place = place,
        .write = write_round,
        .end = end,
        .after_write = after_write,
        .create = create,
        .close = close_store,
        .measure = measure,
        .read_with_mask = read_with_mask,
    };
    file->store = &store->store;
    return true;
}
