#include "interpose/policy/holding.h"

#include "aggregation/held/held.h"
#include "aggregation/request/transfer_list.h"
#include "aggregation/write/write.h"
#include "interpose/flush/held_points.h"
#include "interpose/registry/serial_files.h"

/* A journal keeps its own order of writes. Without a spare thread, BACKGROUND would only add a copy. */
bool holding_applies(const struct open_dataset *handle)
{
    const struct dataset *dataset = &handle->dataset;
    struct file *file = dataset->file;

    if (dataset->refusal || !file->hold)
        return false;
    if (file->is_serial || held_find(dataset))
        return true;
    file_count_threads(file);
    return file->threads > 1 && !file->economising && !file->hold->closed && !open_datasets_defer(handle) &&
           !dataset->needs_hdf5_filters && !dataset->raw_edges;
}

static bool store_held(struct call *call, const struct open_dataset *handle, const struct failure *failure)
{
    return handle->dataset.address && !failure_is(failure, FAILURE_NO_MEMORY)
               ? held_points_store_dataset(call, handle)
               : held_points_store(call, handle->dataset.id, HELD_ANYWHERE);
}

static const char *find_refusal(const struct dataset *dataset, enum transfer_mode mode)
{
    if (mode == TRANSFER_INVALID || (dataset->file->is_serial && mode == TRANSFER_COLLECTIVE))
        return "invalid-arguments";
    return dataset->file->is_serial ? serial_files_write_refusal(dataset) : NULL;
}

/* Once storing has failed, HDF5 is not to be given the same chunks: see write_chunk() in the serial store. */
static bool has_failed_to_store(const struct dataset *dataset)
{
    const struct held_dataset *held = held_find(dataset);
    return (held && held->stuck) || (dataset->file->is_serial && dataset->file->damaged);
}

static bool write_in_background(struct call *call, struct open_dataset *handle,
                                const struct arguments *arguments, enum transfer_mode mode,
                                struct failure *failure)
{
    struct dataset *dataset = &handle->dataset;
    struct failure own = *failure;

    route_record(handle, ROUTE_BACKGROUND);
    if (!own.failed && !find_refusal(dataset, mode) && held_write(dataset, arguments, &own))
        transfer_list_report(arguments->transfer_list, STRATEGY_MULTI_CHUNK);
    else if (own.failed && has_failed_to_store(dataset))
        call_fail(call, dataset->file, dataset->label, &own);
    else if (store_held(call, handle, &own) && !write_collectively(dataset, arguments, failure))
        call_fail(call, dataset->file, dataset->label, failure);
    return true;
}

bool holding_write(struct call *call, struct open_dataset *handle, const struct arguments *arguments,
                   enum transfer_mode mode, struct failure *failure)
{
    struct dataset *dataset = &handle->dataset;

    if (!dataset->file->is_serial)
        return write_in_background(call, handle, arguments, mode, failure);

    const char *refusal = failure->failed ? "out-of-memory" : find_refusal(dataset, mode);
    if (!refusal) {
        const bool written = held_write(dataset, arguments, failure);
        if (written || has_failed_to_store(dataset)) {
            route_record(handle, ROUTE_SERIAL);
            if (!written)
                call_fail(call, dataset->file, dataset->label, failure);
            return true;
        }
        refusal = failure_is(failure, FAILURE_NO_MEMORY) ? "out-of-memory" : find_refusal(dataset, mode);
    }
    route_record_forwarded(handle, refusal ? refusal : "invalid-arguments");
    store_of(dataset)->note(dataset->file, dataset->address, STORE_CHANGED);
    return !store_held(call, handle, failure);
}

static void write_raw_by_hdf5(struct dataset *dataset, const uint64_t *corner, const void *raw,
                              struct failure *failure)
{
    static const uint64_t origin[MAX_DIMENSIONS];
    const struct grid *grid = &dataset->grid;
    uint64_t inside[MAX_DIMENSIONS];

    if (!dataset_refresh(dataset, failure) || !grid_check_corner(grid, corner, failure))
        return;
    for (unsigned d = 0; d < grid->dimensions; d++)
        inside[d] = smaller(grid->chunk[d], grid->extent[d] - corner[d]);
    const hid_t in_memory = h5.Screate_simple((int)grid->dimensions, grid->chunk, NULL);
    const hid_t in_file = h5.Dget_space(dataset->id), type = h5.Dget_type(dataset->id);
    h5.Sselect_hyperslab(in_memory, H5S_SELECT_SET, origin, NULL, inside, NULL);
    h5.Sselect_hyperslab(in_file, H5S_SELECT_SET, corner, NULL, inside, NULL);
    real_hdf5_check(h5.Dwrite(dataset->id, type, in_memory, in_file, H5P_DEFAULT, raw), "writing a chunk",
                    failure);
    file_note_change(dataset->file, dataset->address);
    real_hdf5_release(type);
    real_hdf5_release(in_file);
    real_hdf5_release(in_memory);
}

void holding_write_raw_chunk(struct open_dataset *handle, const uint64_t *corner, const void *raw,
                             struct failure *failure)
{
    const char *refusal = serial_files_write_refusal(&handle->dataset);
    struct held_dataset *held = held_find(&handle->dataset);

    if (!refusal) {
        route_record(handle, ROUTE_SERIAL);
        held_write_chunk(&handle->dataset, corner, raw, failure);
        return;
    }
    route_record_forwarded(handle, refusal);
    if (!held || held_store(held, true, failure))
        write_raw_by_hdf5(&handle->dataset, corner, raw, failure);
}

bool holding_read(struct call *call, hid_t id, const struct arguments *arguments)
{
    struct failure failure = {0};

    if (library_in_use()->hold.dataset_count == 0)
        return false;
    struct open_dataset *handle = open_datasets_get_routed(call, id, &failure);
    if (!handle)
        return !held_points_before_bypass(call, id);
    if (!held_find(&handle->dataset) && !failure.failed)
        return false;
    const bool is_plain =
        !failure.failed && route_transfer_mode(arguments->transfer_list) == TRANSFER_INDEPENDENT;
    const enum held_read outcome = is_plain ? held_read(&handle->dataset, arguments) : HELD_READ_DECLINED;
    return outcome == HELD_READ_DONE ||
           (outcome == HELD_READ_DECLINED && !store_held(call, handle, &failure));
}

bool holding_resize(struct call *call, struct open_dataset *handle, const uint64_t *extent)
{
    struct dataset *dataset = &handle->dataset;
    struct held_dataset *held = held_find(dataset);
    struct failure failure = {0};

    if (!dataset->file->hold)
        return false;
    bool shrinks = !extent || !dataset->address || !dataset_refresh(dataset, &failure);
    for (unsigned d = 0; d < dataset->grid.dimensions && !shrinks; d++)
        shrinks = extent[d] < dataset->grid.extent[d];
    if (shrinks && store_held(call, handle, &failure) && held)
        held_forget(held);
    if (shrinks && dataset->file->is_serial)
        store_of(dataset)->note(dataset->file, dataset->address, STORE_CHANGED);
    return dataset->file->is_serial;
}
