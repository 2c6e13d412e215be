#include "interpose/policy/hdf5_cache.h"

#include "aggregation/store/serial/serial_store.h"
#include "interpose/registry/lookup.h"

#include <stdio.h>
#include <stdlib.h>

/* Any cache holds this much, unless the program has made it small on purpose. */
#define SURELY_HELD_BYTES (256 * KIB)
enum { SURELY_HELD_CHUNKS = 256 };

/* What HDF5 keeps beside each cached chunk, and for each slot. */
enum { ENTRY_BYTES = 512, SLOT_BYTES = 8 };

/* HDF5 counts this many chunks in the time that it takes to find that one is absent. */
enum { COUNTED_PER_LOOKUP = 256 };

struct cache_size {
    uint64_t slots, bytes;
};

/* A row is the chunks that a writer in row-major order has begun and not finished. HDF5's hash rounds each
 * count up. */
static struct cache_size size_of_row(const struct grid *grid, uint64_t *chunks)
{
    struct cache_size row = {1, grid->element_bytes};
    bool is_inner = false;

    *chunks = 1;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        const uint64_t count = is_inner ? larger(divide_up(grid->extent[d], grid->chunk[d]), 1) : 1;
        uint64_t rounded = 1;
        while (rounded < count && rounded < UINT32_MAX)
            rounded *= 2;
        *chunks = saturating_product(*chunks, count);
        row.slots = saturating_product(row.slots, rounded);
        row.bytes = saturating_product(row.bytes, saturating_product(count, grid->chunk[d]));
        is_inner |= grid->chunk[d] > 1;
    }
    return row;
}

/* H5Pget_chunk_cache() would give HDF5's defaults in the place of the file's. */
static struct cache_size programs_size(hid_t location, hid_t access_list)
{
    size_t slots = SIZE_MAX, bytes = SIZE_MAX, file_slots = 0, file_bytes = 0;

    if (access_list != H5P_DEFAULT) {
        h5.Pget(access_list, "rdcc_nslots", &slots);
        h5.Pget(access_list, "rdcc_nbytes", &bytes);
    }
    if (slots == SIZE_MAX || bytes == SIZE_MAX) {
        const hid_t file_id = h5.Iget_file_id(location), list = h5.Fget_access_plist(file_id);
        h5.Pget_cache(list, NULL, &file_slots, &file_bytes, NULL);
        real_hdf5_release(list);
        real_hdf5_release(file_id);
    }
    return (struct cache_size){slots == SIZE_MAX ? file_slots : slots,
                               bytes == SIZE_MAX ? file_bytes : bytes};
}

bool hdf5_cache_is_lossless(int filter)
{
    enum { BZIP2 = 307, LZO = 305, LZF = 32000, BLOSC = 32001, BITSHUFFLE = 32008 };
    static const int lossless[] = {FILTER_DEFLATE,
                                   FILTER_SHUFFLE,
                                   FILTER_FLETCHER32,
                                   FILTER_LZ4,
                                   FILTER_ZSTD,
                                   H5Z_FILTER_SZIP,
                                   H5Z_FILTER_NBIT,
                                   BZIP2,
                                   LZO,
                                   LZF,
                                   BLOSC,
                                   BITSHUFFLE};
    bool is_lossless = false;

    for (size_t i = 0; i < COUNT_OF(lossless); i++)
        is_lossless |= filter == lossless[i];
    return is_lossless;
}

/*
 * A program that has turned the cache off wants each write in the file at once. And a file that only a link
 * has opened has no close that could tell of a full disk.
 */
struct larger_cache hdf5_cache_plan(const struct open_file *file, hid_t location, const struct grid *grid,
                                    hid_t access_list)
{
    const struct larger_cache none = {H5I_INVALID_HID, 0};
    const uint64_t budget = engine_budget_bytes(&file->file.settings, FOR_HDF5_CACHES);
    uint64_t chunks;
    const struct cache_size row = size_of_row(grid, &chunks);

    if ((row.bytes <= SURELY_HELD_BYTES && chunks <= SURELY_HELD_CHUNKS) || row.slots > budget ||
        row.bytes > 2 * budget || (!file->file.read_only && !file->is_programs_own))
        return none;
    const struct cache_size own = programs_size(location, access_list);
    const uint64_t bytes =
        row.bytes - smaller(row.bytes, own.bytes) + chunks * ENTRY_BYTES + row.slots * SLOT_BYTES;

    if (own.bytes == 0 || own.slots == 0 || (row.bytes <= own.bytes && chunks <= own.slots) ||
        file->file.engine->hdf5_cache_bytes + bytes > budget)
        return none;
    const hid_t list = access_list != H5P_DEFAULT && h5.Pisa_class(access_list, *h5.dataset_access) > 0
                           ? h5.Pcopy(access_list)
                           : h5.Pcreate(*h5.dataset_access);

    /* With a weight of 0 the oldest chunk goes, and HDF5 does not search the others for one that is complete.
     */
    h5.Pset_chunk_cache(list, larger(row.slots, own.slots), larger(row.bytes, own.bytes), 0);
    return (struct larger_cache){list, bytes};
}

void hdf5_cache_note(struct open_dataset *open, const struct larger_cache *cache)
{
    open->hdf5_cache_bytes += cache->bytes;
    open->file->file.engine->hdf5_cache_bytes += cache->bytes;
}

static bool is_exposed(const struct open_dataset *open)
{
    const struct dataset *dataset = &open->dataset;

    return open->hdf5_cache_bytes > 0 || (dataset->has_compress_pipeline && open->path == PATH_SERIAL &&
                                          dataset->filters[dataset->filter_count - 1].id != FILTER_DEFLATE);
}

/* HDF5 finds the nth stored chunk by counting, so that is only for a dataset that has few of its chunks. */
static void empty(struct call *call)
{
    struct dataset *dataset = &call->dataset->dataset;
    struct failure failure = {0};
    const hid_t space = h5.Dget_space(dataset->id);
    uint64_t stored = 0, all = 1, corner[MAX_DIMENSIONS];

    if (!real_hdf5_check(h5.Dget_num_chunks(dataset->id, space, &stored), "storing cached chunks",
                         &failure) ||
        !dataset_refresh(dataset, &failure)) {
        call_fail_in_dataset(call, &failure);
        stored = 0;
    }
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        all *= dataset->grid.chunks[d];
    if (saturating_product(stored, stored) / COUNTED_PER_LOOKUP < all - smaller(stored, all)) {
        for (uint64_t n = 0; n < stored; n++)
            if (h5.Dget_chunk_info(dataset->id, space, n, corner, NULL, NULL, NULL) >= 0 &&
                grid_contains(&dataset->grid, corner))
                serial_store_evict(dataset, grid_index(&dataset->grid, corner));
    } else {
        for (uint64_t chunk = 0; chunk < all && stored > 0; chunk++)
            stored -= serial_store_evict(dataset, chunk);
    }
    real_hdf5_release(space);
}

/* Whether it may be the source, or lie in it. An address of 0 is not yet known, and UINT64_MAX stands for
 * any. */
static bool may_be_copied(const struct open_dataset *open, hid_t location, const char *name, uint64_t *number,
                          uint64_t *address)
{
    if (*address == 0) {
        const hid_t source = name ? h5.Oopen(location, name, H5P_DEFAULT) : H5I_INVALID_HID;
        if (h5.Iget_type(source) != H5I_DATASET || !real_hdf5_locate(source, number, address, NULL))
            *address = UINT64_MAX;
        real_hdf5_release(source);
    }
    return *address == UINT64_MAX || (open->file->number == *number && open->dataset.address == *address);
}

/* True for one handle of each dataset that is open. */
static bool is_last_open(const struct handle *handle)
{
    const struct handle *open = handle;

    while (open && (open == handle) == (h5.Iis_valid(open->id) > 0))
        open = LIST_NEXT(open, in_dataset);
    return !open;
}

struct walk {
    struct call *call;
    hid_t location, no_cache;
    const char *top;
};

/* Only a dataset that is open already has a cache in spite of the list. */
static void empty_if_open(const char *name, uint64_t address, void *context)
{
    const struct walk *walk = context;
    char *path = NULL;

    (void)address;
    if (asprintf(&path, "%s/%s", walk->top, name) < 0)
        return;
    const hid_t id = h5.Dopen2(walk->location, path, walk->no_cache);
    struct open_dataset *open = id >= 0 ? lookup_new_object(walk->call, id, true) : NULL;

    if (open && open->dataset.filter_count > 0 && dataset_chunks_in_hdf5_cache(&open->dataset) > 0)
        empty(walk->call);
    real_hdf5_release(id);
    lookup_forget_if_closed(walk->call, id);
    free(path);
}

/* A virtual dataset keeps its sources open, and their caches with them, without any handle. */
static void empty_sources(struct call *call, hid_t location, const char *name)
{
    if (!lookup_file(call, location) || !call->file->is_serial)
        return;
    struct walk walk = {call, location, h5.Pcreate(*h5.dataset_access), name ? name : "/"};

    h5.Pset_chunk_cache(walk.no_cache, 0, 0, 0);
    real_hdf5_visit_datasets(location, walk.top, empty_if_open, &walk, NULL);
    real_hdf5_release(walk.no_cache);
}

void hdf5_cache_empty_before_copy(struct call *call, hid_t location, const char *name)
{
    const struct map *handles = &call->registry->handles;
    uint64_t number = 0, address = 0;
    bool has_virtual = false;

    for (size_t i = 0; call->registry->serial_files.count > 0 && i < handles->capacity; i++) {
        const struct handle *handle = handles->slots[i].value;
        struct open_dataset *open = handle ? handle->dataset : NULL;

        has_virtual |= open && open->dataset.is_virtual;
        if (open && is_exposed(open) && is_last_open(handle) &&
            may_be_copied(open, location, name, &number, &address)) {
            lookup_known(call, handle->id);
            empty(call);
        }
    }
    if (has_virtual && call->registry->serial_files.count > 0)
        empty_sources(call, location, name);
    call_attach(call, NULL, NULL);
}
