#include "interpose/policy/read.h"

#include "aggregation/read/overlay.h"
#include "aggregation/request/box.h"
#include "interpose/paths/by_hdf5.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/raw_chunks.h"
#include "interpose/registry/lookup.h"

#include <string.h>

/* The cause names the dataset, since the ranks that are not at fault have only their error stacks. */
static bool conclude(struct call *call, bool is_made, const struct failure *failure)
{
    const bool is_first = !call->failure.failed;

    if (!is_made || !failure->failed)
        return is_made;
    call_fail_in_dataset(call, failure);
    call->failure.failed = !is_first;
    failure_record(&call->failure, "dataset %.100s: %s", call->dataset->dataset.label, failure->cause);
    return true;
}

static bool take_path(struct call *call, struct arguments arguments, bool must_finish,
                      struct failure *failure)
{
    const hid_t file_space = arguments.file_space;

    added_pipeline_fit_file_space(call, &arguments, failure);
    if (conclude(call, path_of(call->dataset)->read(call, &arguments, failure), failure))
        return true;
    if (!must_finish && arguments.file_space == file_space)
        return false;
    by_hdf5_read(call, &arguments, false);
    return true;
}

bool read_dataset_of(struct call *call, hid_t id, struct arguments arguments)
{
    struct failure failure = {0};

    return lookup_dataset(call, id, &failure) && take_path(call, arguments, false, &failure);
}

static bool needs_us(const struct open_dataset *open, const struct failure *failure)
{
    const struct dataset *dataset = &open->dataset;

    if (open->path == PATH_DIRECT && !dataset->routes_reads && !failure->failed)
        return !open->file->collective_metadata_reads || open_files_can_defer(open->file) ||
               !store_of(dataset)->hdf5_can_read(dataset) ||
               !store_of(dataset)->hdf5_can_read_collectively(dataset);
    return dataset->routes_reads || open->path == PATH_DIRECT || open->path == PATH_JOURNAL;
}

bool read_datasets(struct call *call, const struct many_transfers *many)
{
    bool one_by_one = false;

    for (size_t i = 0; many_transfers_are_complete(many) && i < many->count && !one_by_one; i++) {
        struct failure failure = {0};
        one_by_one = lookup_dataset(call, many->ids[i], &failure) && needs_us(call->dataset, &failure);
    }
    for (size_t i = 0; one_by_one && i < many->count; i++) {
        struct failure failure = {0};
        const struct arguments arguments = many_transfers_item(many, i);

        if (lookup_dataset(call, many->ids[i], &failure))
            take_path(call, arguments, true, &failure);
        else
            CALL_FORWARD(call, call->library->next.Dread(many->ids[i], arguments.memory_type,
                                                         arguments.memory_space, arguments.file_space,
                                                         arguments.transfer_list, (void *)arguments.buffer));
    }
    if (!one_by_one)
        call_attach(call, call->file, NULL);
    return one_by_one;
}

/* As H5Dread_chunk2() does, it gives only the size if there is no room. */
static bool has_room(const void *out, size_t *capacity, size_t bytes)
{
    const bool has = out && (!capacity || *capacity >= bytes);

    if (capacity)
        *capacity = bytes;
    return has;
}

static void read_raw_chunk(struct call *call, const uint64_t *corner, void *out)
{
    const struct arguments box = box_open_chunk(&call->dataset->dataset, corner, out);

    dataset_fill(&call->dataset->dataset, true, out);
    take_path(call, box, true, &(struct failure){0});
    call_work(call);
    box_close(&box);
}

/* A chunk that has pending writes, as it would be stored. False if it has none. */
static bool read_pending_chunk(struct call *call, const uint64_t *corner, uint32_t *mask, void *out,
                               size_t *capacity, struct failure *failure)
{
    struct buffer stored = {0};
    struct extent extent;
    bool pending = false;

    call_work(call);
    if (overlay_chunk(&call->dataset->dataset, corner, &pending, &stored, &extent, failure) && pending) {
        if (has_room(out, capacity, extent.bytes))
            memcpy(out, stored.bytes, extent.bytes);
        *mask = extent.mask;
    }
    buffer_free(&stored);
    return pending || failure->failed;
}

bool read_chunk(struct call *call, hid_t id, const uint64_t *corner, uint32_t *mask, void *out,
                size_t *capacity)
{
    struct failure failure = {0};
    const struct open_dataset *open =
        corner && mask && (out || capacity) ? lookup_dataset(call, id, &failure) : NULL;

    if (!open)
        return false;
    if (failure.failed)
        return conclude(call, true, &failure);
    if (raw_chunks_are_shown(call, &failure)) {
        if (!raw_chunks_exist_at(call, corner))
            return false;
        if (has_room(out, capacity, open->dataset.grid.chunk_bytes))
            read_raw_chunk(call, corner, out);
        *mask = raw_chunks_mask(open);
        return true;
    }
    return conclude(call,
                    failure.failed || (open->path == PATH_JOURNAL &&
                                       read_pending_chunk(call, corner, mask, out, capacity, &failure)),
                    &failure);
}

void read_chunk_correct_mask(struct call *call, const uint64_t *corner, uint32_t *mask)
{
    struct failure failure = {0};
    struct extent extent;

    if (call->status < 0 || !call->dataset ||
        (call->dataset->path != PATH_DIRECT && call->dataset->path != PATH_JOURNAL))
        return;
    struct dataset *dataset = &call->dataset->dataset;

    call_work(call);
    if (!store_of(dataset)->hdf5_can_read(dataset) && dataset_refresh(dataset, &failure) &&
        store_of(dataset)->locate(dataset, grid_index(&dataset->grid, corner), &extent, &failure))
        *mask = extent.mask;
    conclude(call, true, &failure);
}
