/* The wrappers that write, read and inspect chunks as they are stored. */
#include "aggregation/deferred/deferred.h"
#include "aggregation/read/overlay.h"
#include "interpose/flush/flush_points.h"
#include "interpose/policy/compress.h"
#include "interpose/policy/route.h"

#include <string.h>

/* A call on one routed dataset. */
struct visit {
    struct call call;
    struct open_dataset *handle;
    struct dataset *dataset;
    struct failure failure;
};

/* False, with nothing to end, unless the dataset is routed. */
static bool visit_begin(struct visit *visit, const struct library *library, const char *function, hid_t id)
{
    if (!call_concerns_us(library) || !open_datasets_may_be_routed(id))
        return false;
    visit->failure = (struct failure){0};
    call_begin(&visit->call, function);
    visit->handle = open_datasets_get_routed(&visit->call, id, &visit->failure);
    if (visit->handle)
        visit->dataset = &visit->handle->dataset;
    else
        call_end(&visit->call);
    return visit->handle;
}

static bool visit_defers(const struct visit *visit)
{
    return !visit->failure.failed && open_datasets_defer(visit->handle);
}

static herr_t visit_finish(struct visit *visit)
{
    if (visit->failure.failed)
        call_fail(&visit->call, visit->dataset->file, visit->dataset->label, &visit->failure);
    return call_finish(&visit->call);
}

/* A call that names one of the program's own chunks, in a dataset that COMPRESS stores in smaller ones. */
struct split_call {
    struct call call;
    hid_t id;
    enum split_state state;
    struct chunking chunking;
    struct open_dataset *handle; /* NULL unless the dataset is routed */
    struct arguments arguments;
    struct failure failure;
};

/* False, with nothing to finish, unless the dataset is split. */
static bool split_begin(struct split_call *split, const struct library *library, const char *function,
                        hid_t id)
{
    if (!library_is_served(library) || !compress_may_be_set() || call_is_nested())
        return false;
    *split = (struct split_call){
        .id = id, .arguments = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, H5P_DEFAULT, NULL}};
    call_begin(&split->call, function);
    split->call.reading = true;
    split->state = compress_find_split(&split->chunking, id);
    if (split->state == SPLIT_NONE)
        call_end(&split->call);
    else
        split->handle = open_datasets_get_routed(&split->call, id, &split->failure);
    return split->state != SPLIT_NONE;
}

static herr_t split_finish(struct split_call *split)
{
    const struct dataset *dataset = split->handle ? &split->handle->dataset : NULL;

    real_hdf5_release(split->arguments.memory_type);
    real_hdf5_release(split->arguments.memory_space);
    real_hdf5_release(split->arguments.file_space);
    if (split->failure.failed && dataset)
        call_fail(&split->call, dataset->file, dataset->label, &split->failure);
    else if (split->failure.failed)
        split->call.failure = split->failure;
    return call_finish(&split->call);
}

/* Makes the arguments with which H5Dread or H5Dwrite would transfer that chunk, unconverted. */
static bool split_select(struct split_call *split, const uint64_t *corner)
{
    const struct chunking *chunking = &split->chunking;
    struct arguments *arguments = &split->arguments;
    uint64_t count[MAX_DIMENSIONS];
    const uint64_t origin[MAX_DIMENSIONS] = {0};

    if (split->failure.failed)
        return false;
    if (split->state != SPLIT_KNOWN)
        return FAILURE(&split->failure,
                       "H5SLUICE_COMPRESS split this dataset's chunks, and their first shape "
                       "is not known; use H5Dread and H5Dwrite");
    arguments->memory_type = h5.Dget_type(split->id);
    arguments->memory_space = h5.Screate_simple((int)chunking->dimensions, chunking->chunk, NULL);
    arguments->file_space = h5.Dget_space(split->id);
    if (!real_hdf5_check(h5.Sget_simple_extent_dims(arguments->file_space, count, NULL), "reading the extent",
                         &split->failure))
        return false;
    for (unsigned d = 0; d < chunking->dimensions; d++) {
        if (corner[d] >= count[d] || corner[d] % chunking->chunk[d] != 0)
            return FAILURE(&split->failure, "the offset is not that of a chunk in the dataset");
        count[d] = smaller(count[d] - corner[d], chunking->chunk[d]);
    }
    return real_hdf5_check(
               h5.Sselect_hyperslab(arguments->file_space, H5S_SELECT_SET, corner, NULL, count, NULL),
               "selecting the chunk", &split->failure) &&
           real_hdf5_check(
               h5.Sselect_hyperslab(arguments->memory_space, H5S_SELECT_SET, origin, NULL, count, NULL),
               "selecting the chunk", &split->failure);
}

static herr_t split_write(struct split_call *split, const uint64_t *corner, size_t bytes, const void *raw)
{
    const struct arguments *arguments = &split->arguments;

    split->call.reading = false;
    split->arguments.buffer = raw;
    if (split->state == SPLIT_UNKNOWN && compress_infer_split(&split->chunking, bytes))
        split->state = SPLIT_KNOWN;
    if (!split_select(split, corner))
        return split_finish(split);

    if (bytes != compress_chunk_bytes(&split->chunking)) {
        failure_record(&split->failure, "%zu bytes are not a whole chunk", bytes);
    } else if (split->handle && open_datasets_defer(split->handle)) {
        route_record(split->handle, ROUTE_DEFERRED);
        deferred_write(&split->handle->dataset, split->handle->path, arguments, &split->failure);
    } else if (split->handle) {
        failure_record(&split->failure,
                       "H5SLUICE_COMPRESS split this chunk, and the file takes no deferred writes");
    } else {
        real_hdf5_check(h5.Dwrite(split->id, arguments->memory_type, arguments->memory_space,
                                  arguments->file_space, H5P_DEFAULT, raw),
                        "writing the chunk", &split->failure);
    }
    return split_finish(split);
}

static void split_fetch(struct split_call *split, void *out)
{
    struct dataset *dataset = split->handle ? &split->handle->dataset : NULL;
    const struct arguments *arguments = &split->arguments;
    const bool by_hdf5 = !dataset || store_of(dataset)->hdf5_can_read(dataset);

    split->arguments.buffer = memset(out, 0, compress_chunk_bytes(&split->chunking));
    if (by_hdf5 && !real_hdf5_check(h5.Dread(split->id, arguments->memory_type, arguments->memory_space,
                                             arguments->file_space, H5P_DEFAULT, out),
                                    "reading the chunk", &split->failure))
        return;
    if (dataset && (!by_hdf5 || open_datasets_defer(split->handle)))
        overlay_read(dataset, arguments, !by_hdf5, &split->failure);
}

/* As H5Dread_chunk2() does, it gives only the size if there is no room. NULL is room enough. */
static herr_t split_read(struct split_call *split, const uint64_t *corner, uint32_t *mask, void *out,
                         size_t *capacity)
{
    const uint64_t bytes = compress_chunk_bytes(&split->chunking);

    if (split_select(split, corner)) {
        if (out && (!capacity || *capacity >= bytes))
            split_fetch(split, out);
        if (capacity)
            *capacity = bytes;
        *mask = 0;
    }
    return split_finish(split);
}

herr_t wrap_Dwrite_chunk(hid_t id, hid_t list, uint32_t mask, const uint64_t *corner, size_t bytes,
                         const void *stored)
{
    struct library *library = CALLERS_LIBRARY();
    struct split_call split;
    struct visit visit;

    if (corner && stored && split_begin(&split, library, "H5Dwrite_chunk", id)) {
        /* A smaller write to a dataset of an earlier run is from a program that has asked for the stored
         * shape. */
        if (split.state == SPLIT_KNOWN || compress_would_split(bytes))
            return split_write(&split, corner, bytes, stored);
        call_end(&split.call);
    }
    if (!corner || !stored || bytes == 0 || !visit_begin(&visit, library, "H5Dwrite_chunk", id))
        return library->next.Dwrite_chunk(id, list, mask, corner, bytes, stored);
    if (open_datasets_defer(visit.handle)) {
        route_record(visit.handle, ROUTE_DEFERRED);
        bool raw = visit.handle->dataset.has_compress_pipeline &&
                   compress_chunk_is_raw(visit.dataset, mask, stored, bytes, &visit.failure);
        if (!visit.failure.failed)
            deferred_write_chunk(visit.dataset, visit.handle->path, corner, mask, stored, bytes, raw,
                                 &visit.failure);
        return visit_finish(&visit);
    }

    /* Only HDF5 judges the arguments, so a chunk that cannot be looked up is no failure of ours. */
    struct dataset *dataset = visit.dataset;
    struct failure ignored = {0};
    struct extent old;
    store_of(dataset)->note(dataset->file, dataset->address, STORE_CHANGED);
    const bool located =
        !visit.failure.failed && dataset_refresh(dataset, &ignored) &&
        grid_contains(&dataset->grid, corner) &&
        store_of(dataset)->locate(dataset, grid_index(&dataset->grid, corner), &old, &ignored);
    call_end(&visit.call);

    herr_t status = library->next.Dwrite_chunk(id, list, mask, corner, bytes, stored);
    if (status >= 0 && located) {
        call_begin(&visit.call, "H5Dwrite_chunk");
        call_lock(&visit.call);
        store_of(dataset)->note_direct_write(dataset, grid_index(&dataset->grid, corner), &old, mask);
        call_end(&visit.call);
    }
    return status;
}

/* A chunk that has pending writes, as it would be stored. */
struct pending_chunk {
    struct buffer stored;
    struct extent extent;
    herr_t status;
};

/* False if HDF5's own answer about the chunk is current. Otherwise the caller frees chunk->stored. */
static bool find_pending(struct pending_chunk *chunk, const struct library *library, const char *function,
                         hid_t id, const uint64_t *corner)
{
    bool pending = false;
    struct visit visit;

    if (open_files_journalled == 0 || !corner || !visit_begin(&visit, library, function, id))
        return false;
    *chunk = (struct pending_chunk){0};
    visit.call.reading = true;
    if (visit_defers(&visit))
        overlay_chunk(visit.dataset, corner, &pending, &chunk->stored, &chunk->extent, &visit.failure);
    chunk->status = visit_finish(&visit);
    if (!pending && chunk->status >= 0)
        buffer_free(&chunk->stored);
    return pending || chunk->status < 0;
}

/* As H5Dread_chunk2() does, it gives only the size if there is no room. NULL is room enough. */
static herr_t deliver(struct pending_chunk *chunk, uint32_t *mask, void *out, size_t *capacity)
{
    if (chunk->status >= 0) {
        if (out && (!capacity || *capacity >= chunk->extent.bytes))
            memcpy(out, chunk->stored.bytes, chunk->extent.bytes);
        if (capacity)
            *capacity = chunk->extent.bytes;
        *mask = chunk->extent.mask;
    }
    buffer_free(&chunk->stored);
    return chunk->status;
}

static herr_t correct_mask(const struct library *library, hid_t id, const uint64_t *corner, uint32_t *mask,
                           herr_t status)
{
    struct extent extent;
    struct visit visit;

    if (status < 0 || !mask || !visit_begin(&visit, library, "H5Dread_chunk", id))
        return status;
    visit.call.reading = true;
    if (!visit.failure.failed && !store_of(visit.dataset)->hdf5_can_read(visit.dataset) &&
        dataset_refresh(visit.dataset, &visit.failure) &&
        store_of(visit.dataset)
            ->locate(visit.dataset, grid_index(&visit.dataset->grid, corner), &extent, &visit.failure))
        *mask = extent.mask;
    return visit_finish(&visit);
}

#define X(result, wrapped, parameters, arguments)                                        \
    result wrap_##wrapped parameters                                                     \
    {                                                                                    \
        struct library *library = CALLERS_LIBRARY();                                     \
        struct pending_chunk chunk;                                                      \
        struct split_call split;                                                         \
        if (mask && out && corner && split_begin(&split, library, "H5" #wrapped, id))    \
            return split_read(&split, corner, mask, out, NULL);                          \
        if (mask && out && find_pending(&chunk, library, "H5" #wrapped, id, corner))     \
            return deliver(&chunk, mask, out, NULL);                                     \
        return correct_mask(library, id, corner, mask, library->next.wrapped arguments); \
    }
UNSIZED_CHUNK_READERS(X)
#undef X

herr_t wrap_Dread_chunk2(CHUNK_AT, size_t *capacity)
{
    struct library *library = CALLERS_LIBRARY();
    struct pending_chunk chunk;
    struct split_call split;

    if (mask && capacity && corner && split_begin(&split, library, "H5Dread_chunk2", id))
        return split_read(&split, corner, mask, out, capacity);
    if (mask && capacity && find_pending(&chunk, library, "H5Dread_chunk2", id, corner))
        return deliver(&chunk, mask, out, capacity);
    return correct_mask(library, id, corner, mask,
                        library->next.Dread_chunk2(id, list, corner, mask, out, capacity));
}

herr_t wrap_Dget_chunk_storage_size(hid_t id, const uint64_t *corner, uint64_t *bytes)
{
    struct library *library = CALLERS_LIBRARY();
    struct pending_chunk chunk;
    struct split_call split;

    if (bytes && corner && split_begin(&split, library, "H5Dget_chunk_storage_size", id)) {
        if (split_select(&split, corner))
            *bytes = compress_chunk_bytes(&split.chunking);
        return split_finish(&split);
    }
    if (!bytes || !find_pending(&chunk, library, "H5Dget_chunk_storage_size", id, corner))
        return library->next.Dget_chunk_storage_size(id, corner, bytes);
    if (chunk.status >= 0)
        *bytes = chunk.extent.bytes;
    buffer_free(&chunk.stored);
    return chunk.status;
}

/* This function reports a failure as 0. */
uint64_t wrap_Dget_storage_size(hid_t id)
{
    struct library *library = CALLERS_LIBRARY();
    struct visit visit;

    if (open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_storage_size", id))
        return library->next.Dget_storage_size(id);
    call_end(&visit.call);

    uint64_t bytes = library->next.Dget_storage_size(id);
    if (!open_datasets_defer(visit.handle) || !visit_begin(&visit, library, "H5Dget_storage_size", id))
        return bytes;
    visit.call.reading = true;
    if (visit_defers(&visit))
        overlay_storage_size(visit.dataset, &bytes, &visit.failure);
    return visit_finish(&visit) < 0 ? 0 : bytes;
}

/* Adds to `count` the chunks that a commit would bring into the file. */
static herr_t add_new_chunks(const struct library *library, hid_t id, uint64_t *count)
{
    uint64_t fresh = 0;
    struct visit visit;

    if (open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_num_chunks", id))
        return 0;
    visit.call.reading = true;
    if (visit_defers(&visit) && overlay_count_new(visit.dataset, &fresh, &visit.failure))
        *count += fresh;
    return visit_finish(&visit);
}

herr_t wrap_Dget_num_chunks(hid_t id, hid_t space, uint64_t *count)
{
    struct library *library = CALLERS_LIBRARY();
    herr_t status = library->next.Dget_num_chunks(id, space, count);

    return status < 0 ? status : add_new_chunks(library, id, count);
}

static void correct_allocation(struct visit *visit, const struct library *library,
                               H5D_space_status_t *allocation)
{
    const struct grid *grid = &visit->dataset->grid;
    uint64_t fresh = 0;
    uint64_t stored = 0;
    uint64_t total = 1;

    if (!overlay_count_new(visit->dataset, &fresh, &visit->failure) || fresh == 0)
        return;
    hid_t space = h5.Dget_space(visit->dataset->id);
    real_hdf5_check(library->next.Dget_num_chunks(visit->dataset->id, space, &stored), "counting the chunks",
                    &visit->failure);
    real_hdf5_release(space);
    for (unsigned d = 0; d < grid->dimensions; d++)
        total *= grid->chunks[d];
    *allocation = stored + fresh == total ? H5D_SPACE_STATUS_ALLOCATED : H5D_SPACE_STATUS_PART_ALLOCATED;
}

herr_t wrap_Dget_space_status(hid_t id, H5D_space_status_t *allocation)
{
    struct library *library = CALLERS_LIBRARY();
    herr_t status = library->next.Dget_space_status(id, allocation);
    struct visit visit;

    if (status < 0 || open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_space_status", id))
        return status;
    visit.call.reading = true;
    if (visit_defers(&visit))
        correct_allocation(&visit, library, allocation);
    return visit_finish(&visit);
}

static herr_t require_located(const struct library *library, const char *function, hid_t id)
{
    struct split_call split;
    struct visit visit;

    /* A stored size would make a program give H5Dread_chunk too little room for its own chunk. */
    if (split_begin(&split, library, function, id)) {
        if (split.state == SPLIT_KNOWN)
            failure_record(&split.failure,
                           "H5SLUICE_COMPRESS split this dataset's chunks, so they lie in no one place");
        if (split_finish(&split) < 0)
            return -1;
    }
    if (open_files_journalled == 0 || !visit_begin(&visit, library, function, id))
        return 0;
    visit.call.reading = true;
    if (visit_defers(&visit))
        flush_points_require(&visit.call, visit.handle->file, id, visit.dataset->address,
                             visit.dataset->label);
    return visit_finish(&visit);
}

#define X(result, wrapped, parameters, arguments)                                                      \
    result wrap_##wrapped parameters                                                                   \
    {                                                                                                  \
        struct library *library = CALLERS_LIBRARY();                                                   \
        return require_located(library, "H5" #wrapped, id) < 0 ? -1 : library->next.wrapped arguments; \
    }
INSPECTORS(X)
#undef X
