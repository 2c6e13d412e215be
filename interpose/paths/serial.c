/* The path of filtered and virtual datasets in writable serial files. */
#include "aggregation/request/box.h"
#include "interpose/paths/by_hdf5.h"
#include "interpose/paths/reading.h"
#include "interpose/paths/route.h"

/* HDF5 drops a changed chunk that it fails to evict, so no later call of its own would fail for it. */
static bool has_lost_chunk(struct call *call, uint64_t failed_lookups, struct failure *failure)
{
    if (!call->dataset->is_unflushed || call->file->file.failed_lookups == failed_lookups)
        return false;
    call->file->has_lost_chunks = true;
    failure_record(failure, "a cached chunk could not be stored, and has lost values; the disk may be full");
    return true;
}

static bool write_and_evict(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    struct open_dataset *open = call->dataset;
    const uint64_t failed_lookups = call->file->file.failed_lookups;

    if (by_hdf5_write(call, arguments, false, failure) >= 0) {
        call_work(call);
        serial_write_evict_finished(&open->writes, &open->dataset);
        has_lost_chunk(call, failed_lookups, failure);
    }
    return true;
}

static bool read_serially(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    const uint64_t failed_lookups = call->file->file.failed_lookups;
    const bool is_made = reading_route_or_forward(call, arguments, failure);

    return has_lost_chunk(call, failed_lookups, failure) || is_made;
}

static bool write_serially(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    struct open_dataset *open = call->dataset;
    struct dataset *dataset = &open->dataset;
    bool is_made = failure->failed;

    open_datasets_changed(open);
    if (!is_made && serial_write_is_promising(&open->writes, dataset, arguments)) {
        call_work(call);
        is_made = transfer_list_mode(arguments->transfer_list) == TRANSFER_INDEPENDENT &&
                  serial_write(&open->writes, dataset, arguments, failure);
    }
    if (is_made || gzip_filter_is_used(dataset)) {
        route_record(call, ROUTE_SERIAL);
        dataset->tally->bytes_in += route_count_bytes(call, arguments);
    } else {
        route_record_forwarded(call, arguments, dataset->needs_hdf5_filters ? "no-codec" : "small-write");
    }
    if (!is_made && serial_write_finishes_chunks(&open->writes, dataset, arguments))
        return write_and_evict(call, arguments, failure);
    return is_made || by_hdf5_write_if_rounded(call, arguments, failure);
}

static void write_raw_chunk(struct call *call, const struct chunk_write *chunk, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;

    if (!dataset_refresh(dataset, failure) || !grid_check_corner(&dataset->grid, chunk->corner, failure))
        return;
    const struct arguments box = box_open_chunk(dataset, chunk->corner, chunk->data);

    open_datasets_changed(call->dataset);
    route_record(call, ROUTE_SERIAL);
    dataset->tally->bytes_in += route_count_bytes(call, &box);
    CALL_FORWARD(call, call->library->next.Dwrite(dataset->id, box.memory_type, box.memory_space,
                                                  box.file_space, H5P_DEFAULT, box.buffer));
    call_work(call);
    box_close(&box);
}

/*
 * H5Dwrite_chunk keeps the mask of a stored chunk of the same size. Where HDF5 alone might not have stored
 * that one yet, a chunk of another size goes between them.
 */
static bool write_chunk_serially(struct call *call, const struct chunk_write *chunk, struct failure *failure)
{
    const hid_t id = call->dataset->dataset.id;
    uint64_t old_bytes = 0;

    call_work(call);
    if (chunk->is_raw)
        write_raw_chunk(call, chunk, failure);
    else if (chunk->mask != 0 && call->dataset->writes.has_stored &&
             h5.Dget_chunk_storage_size(id, chunk->corner, &old_bytes) >= 0 && old_bytes == chunk->bytes)
        h5.Dwrite_chunk(id, chunk->transfer_list, chunk->mask, chunk->corner, old_bytes == 1 ? 2 : 1, "\0");
    return chunk->is_raw;
}

/* A shrink changes the chunks on the new boundary. */
static bool resize_serially(struct call *call, const uint64_t *extent, bool only_grow,
                            struct failure *failure)
{
    (void)extent, (void)only_grow, (void)failure;
    call->dataset->writes.was_contiguous = false; /* the program knows better, and the grid is stale */
    open_datasets_changed(call->dataset);
    return false;
}

const struct dataset_path serial_path = {.write = write_serially,
                                         .write_chunk = write_chunk_serially,
                                         .read = read_serially,
                                         .resize = resize_serially};
