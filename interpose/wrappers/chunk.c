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

herr_t wrap_Dwrite_chunk(hid_t id, hid_t list, uint32_t mask, const uint64_t *corner, size_t bytes,
                         const void *stored)
{
    struct library *library = CALLERS_LIBRARY();
    struct visit visit;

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

    if (mask && capacity && find_pending(&chunk, library, "H5Dread_chunk2", id, corner))
        return deliver(&chunk, mask, out, capacity);
    return correct_mask(library, id, corner, mask,
                        library->next.Dread_chunk2(id, list, corner, mask, out, capacity));
}

herr_t wrap_Dget_chunk_storage_size(hid_t id, const uint64_t *corner, uint64_t *bytes)
{
    struct library *library = CALLERS_LIBRARY();
    struct pending_chunk chunk;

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

static herr_t require_committed(const struct library *library, const char *function, hid_t id)
{
    struct visit visit;

    if (open_files_journalled == 0 || !visit_begin(&visit, library, function, id))
        return 0;
    visit.call.reading = true;
    if (visit_defers(&visit))
        flush_points_require(&visit.call, visit.handle->file, id, visit.dataset->address,
                             visit.dataset->label);
    return visit_finish(&visit);
}

#define X(result, wrapped, parameters, arguments)                                                        \
    result wrap_##wrapped parameters                                                                     \
    {                                                                                                    \
        struct library *library = CALLERS_LIBRARY();                                                     \
        return require_committed(library, "H5" #wrapped, id) < 0 ? -1 : library->next.wrapped arguments; \
    }
INSPECTORS(X)
#undef X
