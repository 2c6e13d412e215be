/* The wrappers that write, read and measure one chunk as it is stored. */
#include "aggregation/deferred/deferred.h"
#include "aggregation/read/lease.h"
#include "aggregation/read/overlay.h"
#include "interpose/flush/held_points.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/holding.h"
#include "interpose/policy/split_chunks.h"
#include "interpose/policy/stale_reads.h"
#include "interpose/wrappers/visit.h"

#include <string.h>

/* Ends the visit. False if the call is to be forwarded. */
static bool write_serial_chunk(struct visit *visit, uint32_t mask, const uint64_t *corner, size_t bytes,
                               const void *stored, herr_t *status)
{
    struct dataset *dataset = visit->dataset;
    const bool raw = !visit->failure.failed && dataset->has_compress_pipeline &&
                     added_pipeline_chunk_is_raw(dataset, mask, stored, bytes, &visit->failure);

    if (raw) {
        holding_write_raw_chunk(visit->handle, corner, stored, &visit->failure);
    } else if (held_points_store_dataset(&visit->call, visit->handle)) {
        store_of(dataset)->note(dataset->file, dataset->address, STORE_CHANGED);
        store_of(dataset)->note_direct_write(dataset, 0, &(struct extent){0}, mask);
    }
    *status = visit_finish(visit);
    return raw || *status < 0;
}

/* The program cuts and filters such a chunk as it asked for the dataset to be, which a rule may have changed.
 */
static herr_t refuse_if_recast(const struct library *library, hid_t id, uint32_t mask, size_t bytes)
{
    struct failure failure = {0};
    struct call call;

    if (open_files_ruled == 0 || !call_concerns_us(library))
        return 0;
    call_begin(&call, "H5Dwrite_chunk");
    const struct open_dataset *handle = open_datasets_get(&call, id, &(struct failure){0});
    const struct ruling *ruling = handle ? handle->dataset.ruling : NULL;
    if (ruling && (ruling->settings.is_ruled[RULE_COMPRESS] || ruling->settings.is_ruled[RULE_CHUNK]) &&
        (ruling->is_recast || mask != 0 || bytes != handle->dataset.grid.chunk_bytes)) {
        failure_record(&failure,
                       "a rule chooses this dataset's chunks or filters, so the program cannot store "
                       "chunks of its own making; add a rule with disable=yes for it");
        call_fail(&call, handle->dataset.file, handle->dataset.label, &failure);
    }
    return call_finish(&call);
}

herr_t wrap_Dwrite_chunk(hid_t id, hid_t list, uint32_t mask, const uint64_t *corner, size_t bytes,
                         const void *stored)
{
    struct library *library = CALLERS_LIBRARY();
    struct split_call split;
    struct visit visit;
    herr_t status;

    if (corner && stored && split_chunks_begin(&split, library, "H5Dwrite_chunk", id))
        return split_chunks_write(&split, corner, bytes, stored);
    if (refuse_if_recast(library, id, mask, bytes) < 0)
        return -1;
    if (!corner || !stored || bytes == 0 || !visit_begin(&visit, library, "H5Dwrite_chunk", id))
        return library->next.Dwrite_chunk(id, list, mask, corner, bytes, stored);
    if (visit.dataset->file->is_serial)
        return write_serial_chunk(&visit, mask, corner, bytes, stored, &status)
                   ? status
                   : stale_reads_forget_serial(
                         library, id, library->next.Dwrite_chunk(id, list, mask, corner, bytes, stored));
    if (!held_points_store_dataset(&visit.call, visit.handle))
        return visit_finish(&visit);
    if (open_datasets_defer(visit.handle)) {
        route_record(visit.handle, ROUTE_DEFERRED);
        bool raw = visit.handle->dataset.has_compress_pipeline &&
                   added_pipeline_chunk_is_raw(visit.dataset, mask, stored, bytes, &visit.failure);
        if (!visit.failure.failed)
            deferred_write_chunk(visit.dataset, visit.handle->path, corner, mask, stored, bytes, raw,
                                 &visit.failure);
        return visit_finish(&visit);
    }

    /* Only HDF5 judges the arguments, so a chunk that cannot be looked up is no failure of ours. */
    struct dataset *dataset = visit.dataset;
    struct file *file = dataset->file;
    const uint64_t address = dataset->address;
    struct failure ignored = {0};
    struct extent old;
    store_of(dataset)->note(file, address, STORE_CHANGED);
    const bool located =
        !visit.failure.failed && dataset_refresh(dataset, &ignored) &&
        grid_contains(&dataset->grid, corner) &&
        store_of(dataset)->locate(dataset, grid_index(&dataset->grid, corner), &old, &ignored);
    call_end(&visit.call);

    status = library->next.Dwrite_chunk(id, list, mask, corner, bytes, stored);
    call_lock_engine();
    file_note_change(file, address);
    call_unlock_engine();
    if (status >= 0 && located) {
        call_begin(&visit.call, "H5Dwrite_chunk");
        call_lock(&visit.call);
        store_of(dataset)->note_direct_write(dataset, grid_index(&dataset->grid, corner), &old, mask);
        call_end(&visit.call);
        if (old.bytes == bytes)
            lease_outwait(dataset);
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

    *chunk = (struct pending_chunk){.status = held_points_require(library, function, id)};
    if (chunk->status < 0 || open_files_journalled == 0 || !corner ||
        !visit_begin(&visit, library, function, id))
        return chunk->status < 0;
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

#define X(result, wrapped, parameters, arguments)                                            \
    result wrap_##wrapped parameters                                                         \
    {                                                                                        \
        struct library *library = CALLERS_LIBRARY();                                         \
        struct pending_chunk chunk;                                                          \
        struct split_call split;                                                             \
        if (mask && out && corner && split_chunks_begin(&split, library, "H5" #wrapped, id)) \
            return split_chunks_read(&split, corner, mask, out, NULL);                       \
        if (mask && out && find_pending(&chunk, library, "H5" #wrapped, id, corner))         \
            return deliver(&chunk, mask, out, NULL);                                         \
        return correct_mask(library, id, corner, mask, library->next.wrapped arguments);     \
    }
UNSIZED_CHUNK_READERS(X)
#undef X

herr_t wrap_Dread_chunk2(CHUNK_AT, size_t *capacity)
{
    struct library *library = CALLERS_LIBRARY();
    struct pending_chunk chunk;
    struct split_call split;

    if (mask && capacity && corner && split_chunks_begin(&split, library, "H5Dread_chunk2", id))
        return split_chunks_read(&split, corner, mask, out, capacity);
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

    if (bytes && corner && split_chunks_begin(&split, library, "H5Dget_chunk_storage_size", id))
        return split_chunks_size(&split, corner, bytes);
    if (!bytes || !find_pending(&chunk, library, "H5Dget_chunk_storage_size", id, corner))
        return library->next.Dget_chunk_storage_size(id, corner, bytes);
    if (chunk.status >= 0)
        *bytes = chunk.extent.bytes;
    buffer_free(&chunk.stored);
    return chunk.status;
}
