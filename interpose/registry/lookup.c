#include "interpose/registry/lookup.h"

#include "interpose/registry/serial_files.h"
#include "support/log.h"

static void attach(struct call *call, struct open_file *file, struct open_dataset *dataset)
{
    call_attach(call, file && !file->refusal ? file : NULL, dataset);
}

struct handle *lookup_known(struct call *call, hid_t id)
{
    struct handle *handle = handles_find(call->registry, id);

    if (handle)
        attach(call, handle->file, handle->dataset);
    if (handle && handle->dataset)
        handle->dataset->dataset.id = id;
    return handle;
}

/* Tracked or not, and held for the caller. Sets the address only in a serial file. */
static struct open_file *hold_file_of(struct call *call, hid_t id, uint64_t *address)
{
    call_work(call);
    struct open_file *file = open_files_holding(id);

    file = open_files_hold(file ? file : serial_files_holding(call->library, id, address));
    attach(call, file, NULL);
    return file;
}

struct open_file *lookup_file(struct call *call, hid_t id)
{
    if (!lookup_known(call, id))
        open_files_release(hold_file_of(call, id, &(uint64_t){0}));
    return call->file;
}

void lookup_new_file(struct call *call, hid_t id)
{
    struct open_file *file = hold_file_of(call, id, &(uint64_t){0});

    if (file)
        file->is_programs_own = true;
    if (file && !handles_find(call->registry, id))
        handles_add(call->registry, id, file, NULL, NULL);
    open_files_release(file);
}

/* A second handle shares the record. But other ranks may have no first, and all must read the same metadata.
 */
static void adopt(struct call *call, hid_t id, uint64_t address, bool has_name, struct failure *failure)
{
    struct open_file *file = call->file;
    struct open_dataset *known = map_get(&file->datasets, address);
    struct open_dataset *open = known && handles_revive(call->registry, known) ? known : NULL;
    struct open_dataset *fresh =
        !open || file->file.team.size > 1 ? open_datasets_adopt(file, id, address, has_name, failure) : NULL;

    open_datasets_hold(fresh);
    if (open)
        *failure = (struct failure){0};
    else if ((open = fresh) && !failure->failed)
        map_add(&file->datasets, address, open, failure);
    if (open) {
        open->dataset.id = id;
        attach(call, file, open);
        if (has_name && open->awaits_search)
            open_datasets_learn_name(open, id);
    }
    open_datasets_release(fresh);
}

static struct open_dataset *meet_dataset(struct call *call, hid_t id, bool by_name, struct failure *failure)
{
    uint64_t address = 0;
    struct open_file *file = hold_file_of(call, id, &address);

    if (call->file && !file->is_serial)
        real_hdf5_address_of(id, &address, failure);
    if (call->file)
        adopt(call, id, address, by_name && !file->has_nameless_groups, failure);
    if (!failure->failed)
        handles_add(call->registry, id, file, call->dataset, call->dataset ? failure : NULL);
    open_files_release(file);
    return call->dataset;
}

/* A journal and the report need the name. Only a process that is alone may search for it at any time. */
static bool needs_name(const struct open_dataset *open)
{
    return open->awaits_search && open->file->file.team.size == 1 &&
           (open->file->report || log_categories || open->path == PATH_JOURNAL);
}

struct open_dataset *lookup_dataset(struct call *call, hid_t id, struct failure *failure)
{
    if (!lookup_known(call, id)) {
        call_work(call);
        call_attach(call, NULL, NULL);
        if (h5.Iget_type(id) == H5I_DATASET && h5.Iis_valid(id) > 0)
            meet_dataset(call, id, false, failure);
    }
    if (call->dataset && needs_name(call->dataset)) {
        call_work(call);
        open_datasets_learn_name(call->dataset, id);
    }
    return call->dataset;
}

struct open_dataset *lookup_new_object(struct call *call, hid_t id, bool by_name)
{
    const H5I_type_t type = h5.Iget_type(id);

    /* What is opened through such a group has no name either. */
    if (type == H5I_GROUP && !by_name && lookup_file(call, id))
        call->file->has_nameless_groups = true;
    return type == H5I_DATASET ? meet_dataset(call, id, by_name, &(struct failure){0}) : NULL;
}

/* Under H5F_CLOSE_STRONG a file's identifier takes all the others with it. */
void lookup_forget_if_closed(struct call *call, hid_t id)
{
    struct handle *handle = handles_find(call->registry, id);

    if (handle && call->status < 0)
        call_work(call);
    if (!handle || h5.Iis_valid(id) > 0)
        return;
    struct open_file *file = handle->is_file ? open_files_hold(handle->file) : NULL;

    handles_drop(call->registry, handle);
    if (file)
        handles_sweep_file(call->registry, file);
    open_files_release(file);
}
