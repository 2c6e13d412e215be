#include "interpose/policy/storage_queries.h"

#include "aggregation/read/overlay.h"
#include "interpose/flush/settle.h"
#include "interpose/policy/raw_chunks.h"
#include "interpose/registry/lookup.h"

bool storage_queries_begin(struct call *call, hid_t id, bool needs_places)
{
    struct failure failure = {0};
    const struct open_dataset *open = lookup_dataset(call, id, &failure);

    if (open && failure.failed && open->path == PATH_JOURNAL)
        call_fail_in_dataset(call, &failure);
    else if (open && (open->path == PATH_SERIAL || (open->path == PATH_JOURNAL && needs_places)))
        settle(call, call->file, id, SETTLE_DATASET);
    return !call->failure.failed;
}

/* NULL unless HDF5 has answered, and may not know of all writes. */
static struct dataset *deferring(struct call *call)
{
    if (call->status < 0 || !call->dataset || call->dataset->path != PATH_JOURNAL)
        return NULL;
    call_work(call);
    return &call->dataset->dataset;
}

void storage_queries_correct_size(struct call *call, uint64_t *bytes)
{
    struct dataset *dataset = deferring(call);
    struct failure failure = {0};

    if (dataset && !overlay_storage_size(dataset, bytes, &failure))
        call_fail_in_dataset(call, &failure);
}

/* The chunks that a commit would bring into the file. */
static uint64_t count_new(struct call *call)
{
    struct dataset *dataset = deferring(call);
    struct failure failure = {0};
    uint64_t count = 0;

    if (dataset && !overlay_count_new(dataset, &count, &failure))
        call_fail_in_dataset(call, &failure);
    return count;
}

void storage_queries_correct_count(struct call *call, uint64_t *count)
{
    const uint64_t fresh = count_new(call);

    if (fresh > 0)
        *count += fresh;
}

void storage_queries_correct_status(struct call *call, H5D_space_status_t *allocation)
{
    const uint64_t fresh = count_new(call);
    struct failure failure = {0};
    uint64_t stored = 0, total = 1;

    if (fresh == 0)
        return;
    const struct dataset *dataset = &call->dataset->dataset;
    const hid_t space = h5.Dget_space(dataset->id);

    if (!real_hdf5_check(h5.Dget_num_chunks(dataset->id, space, &stored), "counting the chunks", &failure))
        call_fail_in_dataset(call, &failure);
    real_hdf5_release(space);
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        total *= dataset->grid.chunks[d];
    *allocation = stored + fresh == total ? H5D_SPACE_STATUS_ALLOCATED : H5D_SPACE_STATUS_PART_ALLOCATED;
}

void storage_queries_correct_offset(struct call *call)
{
    if (call->dataset && call->dataset->dataset.has_added_pipeline)
        raw_chunks_warn_of_address(call->dataset);
}

void storage_queries_correct_chunk(struct call *call, uint64_t stored_bytes, unsigned *mask,
                                   uint64_t *address, uint64_t *bytes)
{
    if (call->status >= 0 && call->dataset && stored_bytes > 0 && raw_chunks_are_shown(call, NULL))
        raw_chunks_describe(call->dataset, mask, address, bytes);
}
