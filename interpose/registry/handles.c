#include "interpose/registry/handles.h"

#include <stdlib.h>

enum { LEAST_TO_SWEEP = 64 };

void handles_drop(struct registry *registry, struct handle *handle)
{
    map_remove(&registry->handles, (uint64_t)handle->id);
    if (handle->file)
        LIST_REMOVE(handle, in_file);
    if (handle->dataset) {
        LIST_REMOVE(handle, in_dataset);
        if (LIST_EMPTY(&handle->dataset->handles))
            open_datasets_gone(handle->dataset);
    }
    open_datasets_release(handle->dataset);
    open_files_release(handle->file);
    free(handle);
}

static bool is_closed(const struct handle *handle)
{
    return h5.Iis_valid(handle->id) <= 0;
}

static bool is_not_mpi(const struct handle *handle)
{
    return !handle->file || handle->file->is_serial;
}

static bool is_any(const struct handle *handle)
{
    return handle;
}

static void drop_where(struct registry *registry, bool (*matches)(const struct handle *))
{
    for (size_t i = 0; i < registry->handles.capacity;) {
        struct handle *handle = registry->handles.slots[i].value;
        if (handle && matches(handle))
            handles_drop(registry, handle);
        else
            i++;
    }
}

static void drop_in_file(struct registry *registry, struct open_file *file,
                         bool (*matches)(const struct handle *))
{
    for (struct handle *handle = LIST_FIRST(&file->handles), *next; handle; handle = next) {
        next = LIST_NEXT(handle, in_file);
        if (matches(handle))
            handles_drop(registry, handle);
    }
}

void handles_drop_file(struct registry *registry, struct open_file *file)
{
    drop_in_file(registry, file, is_any);
}

void handles_sweep_file(struct registry *registry, struct open_file *file)
{
    drop_in_file(registry, file, is_closed);
}

void handles_drop_serial(struct registry *registry)
{
    drop_where(registry, is_not_mpi);
}

/* HDF5 has closed its files by now, and with them we have dropped the handles of those that use MPI-IO. */
static void forget_all(void *context)
{
    struct registry *registry = context;

    if (!registry_try_lock(registry))
        return;
    drop_where(registry, is_any);
    map_free(&registry->handles, NULL);
    map_free(&registry->serial_files, NULL);
    registry->awaits_shutdown = false;
    registry_unlock(registry);
}

bool handles_add(struct registry *registry, hid_t id, struct open_file *file, struct open_dataset *dataset,
                 struct failure *failure)
{
    if (!registry->awaits_shutdown &&
        !(registry->awaits_shutdown = real_hdf5_on_shutdown(&h5, forget_all, registry)))
        return OUT_OF_MEMORY(failure, "a property list");
    struct handle *handle = failure_calloc(failure, 1, sizeof *handle);
    if (!handle || !map_add(&registry->handles, (uint64_t)id, handle, failure)) {
        free(handle);
        return false;
    }
    *handle = (struct handle){id, h5.Iget_type(id) == H5I_FILE, open_files_hold(file),
                              .dataset = open_datasets_hold(dataset)};
    if (file)
        LIST_INSERT_HEAD(&file->handles, handle, in_file);
    if (dataset)
        LIST_INSERT_HEAD(&dataset->handles, handle, in_dataset);

    if (registry->handles.count > registry->handles_to_sweep) {
        drop_where(registry, is_closed);
        registry->handles_to_sweep = 2 * registry->handles.count + LEAST_TO_SWEEP;
    }
    return true;
}

bool handles_revive(struct registry *registry, struct open_dataset *dataset)
{
    struct handle *handle = LIST_FIRST(&dataset->handles);

    for (struct handle *next; handle && is_closed(handle); handle = next) {
        next = LIST_NEXT(handle, in_dataset);
        handles_drop(registry, handle);
    }
    if (handle)
        dataset->dataset.id = handle->id;
    return handle;
}
