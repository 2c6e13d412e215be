#include "interpose/policy/creation.h"

#include "aggregation/engine/rounding_marks.h"
#include "interpose/flush/settle.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/paths/route.h"
#include "interpose/policy/same_name_check.h"
#include "interpose/registry/lookup.h"
#include "interpose/registry/rulings.h"
#include "support/log.h"

#include <stdlib.h>

static hid_t create_with(const void *context, hid_t list)
{
    const struct creation *asked = context;
    const hid_t access = asked->cache.bytes > 0 ? asked->cache.access_list : asked->access_list;

    if (!asked->name)
        return h5.Dcreate_anon(asked->location, asked->type, asked->space, list, access);
    return h5.Dcreate2(asked->location, asked->name, asked->type, asked->space, asked->link_list, list,
                       access);
}

static bool has_filters(hid_t list)
{
    return list != H5P_DEFAULT && h5.Pget_nfilters(list) > 0;
}

static bool has_only_lossless_filters(hid_t list)
{
    const int count = h5.Pget_nfilters(list);
    bool has = count > 0;

    for (int i = 0; i < count && has; i++)
        has = hdf5_cache_is_lossless(h5.Pget_filter2(list, (unsigned)i, NULL, NULL, NULL, 0, NULL, NULL));
    return has;
}

static void plan_cache(const struct open_file *file, struct creation *asked, hid_t list)
{
    struct grid grid = {.element_bytes = h5.Tget_size(asked->type)};
    const int dimensions = h5.Pget_chunk(list, MAX_DIMENSIONS, grid.chunk);

    grid.dimensions = (unsigned)dimensions;
    if (dimensions > 0 && h5.Sget_simple_extent_dims(asked->space, grid.extent, NULL) == dimensions &&
        has_only_lossless_filters(list) &&
        (asked->access_list == H5P_DEFAULT || h5.Pisa_class(asked->access_list, *h5.dataset_access) > 0))
        asked->cache = hdf5_cache_plan(file, asked->location, &grid, asked->access_list);
}

/* Negative if nothing calls for more than `list` as it is, and on failure. */
static hid_t create_amended(struct open_file *file, struct creation *asked, hid_t list)
{
    hid_t id = H5I_INVALID_HID;

    if (file->is_serial) {
        plan_cache(file, asked, list);
        if (asked->cache.bytes > 0) {
            id = create_with(asked, list);
            real_hdf5_release(asked->cache.access_list);
        }
        if (id < 0)
            asked->cache.bytes = 0;
    } else {
        id = file->file.store->create(&file->file, list, create_with, asked);
        asked->is_amended = id >= 0;
    }
    return id;
}

static hid_t create_compressed(struct call *call, struct open_file *file, struct creation *asked)
{
    struct compression *plan = &asked->plan;

    asked->is_planned = true;
    compress_plan(plan, file, asked->type, asked->space, asked->creation_list);
    hid_t id = plan->refusal ? H5I_INVALID_HID : create_amended(file, asked, plan->list);
    if (!plan->refusal && id < 0 && (id = create_with(asked, plan->list)) < 0)
        plan->refusal = "refused-by-hdf5";
    real_hdf5_release(plan->list);

    /* An external link in the name can lead to a file with other settings, or whose writes we do not route.
     */
    open_files_hold(file);
    if (id >= 0 && asked->name && lookup_file(call, id) != file) {
        real_hdf5_release(id);
        h5.Ldelete(asked->location, asked->name, H5P_DEFAULT);
        id = H5I_INVALID_HID;
        asked->is_amended = false;
        asked->cache.bytes = 0;
        plan->refusal = "external-link";
    }
    call_attach(call, file, NULL);
    open_files_release(file);
    return id;
}

hid_t creation_amend(struct call *call, struct creation *asked)
{
    struct open_file *file = lookup_file(call, asked->location);

    if (!file || file->file.read_only)
        return H5I_INVALID_HID;
    const struct file_rules *rules = file->file.rules;
    const struct dataset_settings base = rules_base(&file->file.settings);
    hid_t id = H5I_INVALID_HID;

    if (!rules && !compress_is_asked_for(&base) && asked->creation_list == H5P_DEFAULT)
        return id;
    call_work(call);
    const bool is_filtered = has_filters(asked->creation_list);
    if (open_files_can_defer(file) && (is_filtered || rules || compress_is_asked_for(&base)))
        deferred_meet_all(&file->file, asked->location, false, &settle_listener);
    asked->path = rules && asked->name ? rulings_agree_on_path(file, asked->location, asked->name) : NULL;
    asked->plan.path = asked->path ? asked->path : "";
    asked->plan.settings = rules ? ruling_settings_for(rules, asked->plan.path) : base;

    if (compress_is_asked_for(&asked->plan.settings))
        id = create_compressed(call, file, asked);
    return id < 0 && is_filtered && !asked->plan.settings.disable
               ? create_amended(file, asked, asked->creation_list)
               : id;
}

/* A dataset that an external link has put in another file goes by that one's rules, as one without a name. */
static void make_ruling(struct call *call, const struct creation *asked, hid_t id)
{
    const struct open_file *planned_in = call->file; /* only compared */
    uint64_t address;

    if (call->registry->watched_files == 0)
        return;
    const struct open_file *file = lookup_file(call, id);
    if (!file || !file->file.rules || !real_hdf5_identify(id, &address, NULL, &call->failure))
        return;
    struct ruling *ruling = ruling_make(file->file.rules, address,
                                        asked->path && file == planned_in ? asked->path : "", &call->failure);
    if (!ruling)
        return;
    ruling->is_new = true;
    if (asked->is_planned && !asked->plan.refusal)
        compress_note_changes(&asked->plan, ruling, asked->creation_list);
    rounding_marks_put(ruling, id);
}

static void note_in_shared_file(struct call *call, const struct creation *asked, bool is_filtered)
{
    struct open_dataset *open = call->dataset;
    struct file *file = &open->file->file;

    open->file->may_hold_filtered = true;
    file_note_change(file); /* it may have the address of a deleted one */
    if (!open->dataset.refusal)
        file->store->note(file, open->dataset.address,
                          asked->is_amended ? STORE_CREATED_AMENDED : STORE_CREATED);
    if (open_files_can_defer(open->file) && (is_filtered || !asked->plan.refusal) &&
        (!asked->name || same_name_check(call, open, asked->name)))
        deferred_note_creation(&open->dataset, asked->name && open->names ? open->name : NULL,
                               asked->is_planned ? H5P_DEFAULT : asked->creation_list);
}

static void adopt(struct call *call, const struct creation *asked, hid_t id)
{
    call_work(call);
    const bool is_filtered = has_filters(asked->creation_list);

    make_ruling(call, asked, id);
    const bool is_tracked = lookup_new_object(call, id, asked->name);
    if (asked->is_planned && log_enabled(LOG_ROUTE))
        compress_log(&asked->plan, is_tracked ? call->dataset->dataset.label : route_label(&h5, id).text);
    if (!is_tracked)
        return;
    if (call->file->is_serial) {
        hdf5_cache_note(call->dataset, &asked->cache);
        call->dataset->writes.was_contiguous =
            asked->is_planned && !asked->plan.refusal &&
            (asked->creation_list == H5P_DEFAULT || h5.Pget_layout(asked->creation_list) == H5D_CONTIGUOUS) &&
            dataset_refresh(&call->dataset->dataset, NULL);
    } else if (asked->is_planned || is_filtered) {
        note_in_shared_file(call, asked, is_filtered);
    }
    if (asked->is_planned)
        compress_warn_of_plugin(&asked->plan, call->file);
}

static void close_if_failed(struct call *call, hid_t id)
{
    if (!call->failure.failed)
        return;
    call_work(call);
    real_hdf5_release(id);
    lookup_forget_if_closed(call, id);
}

void creation_finish(struct call *call, struct creation *asked, hid_t id)
{
    if (id >= 0) {
        adopt(call, asked, id);
        if (asked->name || call->failure.failed)
            close_if_failed(call, id);
        else
            creation_keep_unlinked(call, id);
    }
    free(asked->path);
}

void creation_keep_unlinked(struct call *call, hid_t id)
{
    if (id < 0 || call->registry->journalled_files == 0 || !lookup_file(call, id) ||
        !open_files_can_defer(call->file))
        return;
    call_work(call);
    unlinked_objects_keep(call, call->file, id);
    close_if_failed(call, id);
}

/* An anonymous dataset now has its first name. */
void creation_link(struct call *call, hid_t id, const char *name)
{
    struct open_file *file = lookup_file(call, id);
    struct open_dataset *open = call->dataset;

    if (!file)
        return;
    call_work(call);
    unlinked_objects_release(file, id);
    if (open && !open->names &&
        (file->file.team.size > 1 || file->file.journal || file->report || log_categories))
        open_datasets_learn_name(open, id);
    if (open && open->path == PATH_JOURNAL) {
        deferred_meet_all(&file->file, id, false, &settle_listener);
        if (same_name_check(call, open, name))
            settle_checkpoint(file, id);
    }
}
