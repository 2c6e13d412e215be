/* The wrappers that create and open datasets. */
#include "aggregation/engine/rounding_marks.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/flush/flush_points.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/compress.h"
#include "interpose/policy/route.h"
#include "interpose/policy/same_name_check.h"
#include "interpose/policy/split_chunks.h"
#include "interpose/policy/split_datasets.h"
#include "interpose/policy/split_record.h"
#include "interpose/registry/timing.h"
#include "support/log.h"

#include <stdlib.h>

/* Whether the header is read again must not hang on which filters this process has met before. */
static void offer_filters(struct library *library, hid_t id, const struct dataset *dataset)
{
    if (!dataset || !dataset->grid.chunk_bytes || (dataset->refusal && dataset->filter_count > 0))
        lent_filters_offer_for_object(library, id);
    for (size_t i = 0; dataset && !dataset->refusal && i < dataset->filter_count; i++)
        if (dataset->filters[i].id != H5Z_FILTER_ALL)
            lent_filters_offer(library, (int)dataset->filters[i].id);
}

/* A contiguous dataset, the commonest, needs nothing that cannot be learnt later, except a name for the log.
 */
static hid_t opened(struct library *library, hid_t id, bool by_name)
{
    struct call call;

    if (id < 0)
        return id;
    if (!split_datasets_opened(library, id)) {
        library->table.Idec_ref(id);
        return H5I_INVALID_HID;
    }
    if (!call_concerns_us(library)) {
        offer_filters(library, id, NULL);
    } else if (!by_name || route_is_watched() || real_hdf5_may_be_chunked(&h5, id)) {
        call_begin(&call, "H5Oopen");
        struct open_dataset *handle = open_datasets_opened(&call, id, by_name);
        /* The record shows who chose the pipeline, even if the setting names another by now. */
        if (handle && split_datasets_find(library, id, NULL)) {
            handle->dataset.has_compress_pipeline = true;
            open_datasets_decide_reads(handle);
        }
        call_end(&call);
        offer_filters(library, id, handle ? &handle->dataset : NULL);
    }
    return id;
}

/*
 * Parallel HDF5 before 1.10.9 fills the chunks of a dataset that has none as it opens it, and so may need a
 * filter before we can tell which. Such an opening is tried quietly first. False if this is not one.
 */
static bool begin_quiet_try(const struct library *library, struct hush *hush)
{
    if (library != library_served() || !call_concerns_us(library) || !h5.old_parallel_filters ||
        lent_filters_is_complete(library))
        return false;
    error_stack_hush(hush, &h5);
    return true;
}

static void end_quiet_try(struct library *library, const struct hush *hush, hid_t id)
{
    const bool lacks_filter = id < 0 && (real_hdf5_failed_in("H5Z") || real_hdf5_failed_in("H5PL"));

    error_stack_restore(hush);
    if (lacks_filter)
        lent_filters_offer(library, H5Z_FILTER_ALL);
}

#define OPENER(wrapped, parameters, arguments, by_name)                                         \
    hid_t wrap_##wrapped parameters                                                             \
    {                                                                                           \
        struct library *library = CALLERS_LIBRARY();                                            \
        hid_t object = H5I_INVALID_HID;                                                         \
        struct hush hush;                                                                       \
        if (begin_quiet_try(library, &hush))                                                    \
            end_quiet_try(library, &hush, object = library->next.wrapped arguments);            \
        return opened(library, object < 0 ? library->next.wrapped arguments : object, by_name); \
    }
#define X(result, wrapped, parameters, arguments) OPENER(wrapped, parameters, arguments, true)
OPENERS_BY_NAME(X)
#undef X
#define X(result, wrapped, parameters, arguments) OPENER(wrapped, parameters, arguments, false)
OPENERS_BY_ADDRESS(X)
#undef X

/* The arguments of any form of H5Dcreate, and what came of them. */
struct creation {
    hid_t location;
    const char *name; /* NULL for an anonymous dataset */
    hid_t type;
    hid_t space;
    hid_t link_list;
    hid_t creation_list;
    hid_t access_list;

    hid_t id;
    bool amended;                       /* it came from the store's create() */
    const struct open_file *planned_in; /* NULL unless H5SLUICE_COMPRESS applies there, and `plan` is set */
    struct compression plan;
    char *path; /* if the file has rules */
};

static hid_t create_with(const void *context, hid_t list)
{
    const struct creation *asked = context;

    if (!asked->name)
        return h5.Dcreate_anon(asked->location, asked->type, asked->space, list, asked->access_list);
    return h5.Dcreate2(asked->location, asked->name, asked->type, asked->space, asked->link_list, list,
                       asked->access_list);
}

static bool has_filters(hid_t list)
{
    return list != H5P_DEFAULT && h5.Pget_nfilters(list) > 0;
}

static void let_store_create(struct open_file *file, hid_t list, struct creation *asked)
{
    asked->id = file->file.store->create(&file->file, list, create_with, asked);
    asked->amended = asked->id >= 0;
}

/* Collective. */
static bool record_split(const struct open_file *file, const struct creation *asked)
{
    uint64_t failed = !split_record_write(asked->id, &asked->plan.chunking, asked->plan.own_chunk);

    return team_agree_on_max(&file->file.team, &failed, 1, NULL) && !failed;
}

static void take_back(struct creation *asked, const char *refusal)
{
    real_hdf5_release(asked->id);
    if (asked->name)
        h5.Ldelete(asked->location, asked->name, H5P_DEFAULT);
    asked->id = H5I_INVALID_HID;
    asked->amended = false;
    asked->plan.refusal = refusal;
}

static void create_compressed(struct open_file *file, struct creation *asked)
{
    struct compression *plan = &asked->plan;

    asked->planned_in = file;
    compress_plan(plan, file, asked->type, asked->space, asked->creation_list);
    if (!plan->refusal)
        let_store_create(file, plan->list, asked);
    if (!plan->refusal && asked->id < 0)
        asked->id = create_with(asked, plan->list);
    if (!plan->refusal && asked->id < 0)
        plan->refusal = "refused-by-hdf5";

    /* An external link in the name can lead to a file whose writes we do not route. */
    if (asked->id >= 0 && asked->name && open_files_holding(asked->id) != file)
        take_back(asked, "external-link");
    if (asked->id >= 0 && plan->is_split && !record_split(file, asked))
        take_back(asked, "refused-by-hdf5");
    real_hdf5_release(plan->list);
}

static void find_settings(struct creation *asked, const struct open_file *file)
{
    const struct file_rules *rules = file->file.rules;

    asked->path = rules && asked->name ? open_datasets_path_of(asked->location, asked->name) : NULL;
    asked->plan.path = asked->path ? asked->path : "";
    asked->plan.settings =
        rules ? ruling_settings_for(rules, asked->plan.path) : rules_base(&file->file.settings);
}

/* A dataset that an external link has put in another file goes by that one's rules, as one without a name. */
static void note_ruling(struct call *call, const struct creation *asked)
{
    struct open_file *file = open_files_ruled > 0 ? call_file(call, asked->id) : NULL;
    uint64_t address;

    if (!file || !file->file.rules || !real_hdf5_identify(asked->id, &address, NULL, &call->failure))
        return;
    const bool is_there = asked->path && open_files_holding(asked->location) == file;
    struct ruling *ruling =
        ruling_make(file->file.rules, address, is_there ? asked->path : "", &call->failure);
    if (!ruling)
        return;
    ruling->is_recast = asked->planned_in && !asked->plan.refusal && asked->plan.is_recast;
    rounding_marks_put(ruling, asked->id);
    rounding_marks_read(ruling, asked->id);
}

/* Sets `id`, unless the dataset is to be created just as the program asked. */
static void create_amended(struct library *library, struct creation *asked)
{
    const bool may_amend_any = open_files_journalled > 0 || open_files_ruled > 0 ||
                               (open_files_serial > 0 && open_files_compressing > 0);
    struct call call;

    lent_filters_offer_for_list(library, asked->creation_list);
    if (!call_concerns_us(library) || (!may_amend_any && asked->creation_list == H5P_DEFAULT))
        return;
    call_begin(&call, "H5Dcreate");
    const bool filtered = has_filters(asked->creation_list);
    struct open_file *file = may_amend_any || filtered ? call_file(&call, asked->location) : NULL;
    if (file)
        find_settings(asked, file);
    const bool compresses = file && compress_is_asked_for(&asked->plan.settings);
    if (file && (filtered || compresses) && open_files_can_defer(file))
        flush_points_gather(file, asked->location, false);
    if (compresses)
        create_compressed(file, asked);
    if (file && filtered && asked->id < 0 && !asked->plan.settings.disable)
        let_store_create(file, asked->creation_list, asked);
    call_end(&call);
}

static void note_filtered(struct call *call, const struct creation *asked)
{
    struct open_dataset *handle = open_datasets_opened(call, asked->id, asked->name);
    if (!handle)
        return;

    struct file *file = &handle->file->file;
    open_files_note_filtered(handle->file);
    file_note_change(file, handle->dataset.address); /* it may have the address of a deleted one */
    if (!handle->dataset.refusal)
        file->store->note(file, handle->dataset.address,
                          asked->amended ? STORE_CREATED_AMENDED : STORE_CREATED);

    const bool may_defer =
        open_files_can_defer(handle->file) && (has_filters(asked->creation_list) || !asked->plan.refusal);
    if (may_defer && (!asked->name || same_name_check(call, handle, asked->name)))
        deferred_note_creation(&handle->dataset, asked->name && handle->names ? handle->path : NULL);
}

static hid_t finish_creation(struct call *call, hid_t id)
{
    if (call->failure.failed) {
        open_datasets_drop(call, id);
        real_hdf5_release(id);
    }
    return call_finish(call) < 0 ? H5I_INVALID_HID : id;
}

static hid_t note_creation(struct library *library, const struct creation *asked)
{
    const bool is_split = asked->plan.is_split && !asked->plan.refusal;
    struct call call;

    split_datasets_forget(library, asked->id);
    if (asked->id < 0 || !call_concerns_us(library))
        return asked->id;
    const bool noted = !is_split || split_datasets_opened(library, asked->id);
    call_begin(&call, "H5Dcreate");
    note_ruling(&call, asked);
    if (asked->planned_in || has_filters(asked->creation_list))
        note_filtered(&call, asked);
    else if (route_is_watched() || real_hdf5_may_be_chunked(&h5, asked->id))
        open_datasets_opened(&call, asked->id, asked->name);
    if (asked->planned_in)
        compress_warn_of_plugin(&asked->plan, asked->planned_in);
    if (asked->planned_in && log_enabled(LOG_ROUTE))
        compress_log(&asked->plan, asked->name ? route_label(&h5, asked->id).text : NO_NAME);
    if (!noted)
        failure_record_no_memory(&call.failure, "a split dataset");
    return finish_creation(&call, asked->id);
}

static hid_t created(struct library *library, const struct creation *asked)
{
    const hid_t id = note_creation(library, asked);

    free(asked->path);
    return id;
}

#define CREATOR(wrapped, parameters, arguments, link_list, access_list)                    \
    hid_t wrap_##wrapped parameters                                                        \
    {                                                                                      \
        struct library *library = CALLERS_LIBRARY();                                       \
        TIME_THIS_CALL(library, id, ACTIVITY_CREATE);                                      \
        struct creation asked = {id,        name,     type,        space,                  \
                                 link_list, creation, access_list, .id = H5I_INVALID_HID}; \
        if (name)                                                                          \
            create_amended(library, &asked);                                               \
        if (asked.id < 0)                                                                  \
            asked.id = library->next.wrapped arguments;                                    \
        return created(library, &asked);                                                   \
    }
#define X(result, wrapped, parameters, arguments) CREATOR(wrapped, parameters, arguments, link, access)
CREATORS(X)
#undef X
#define X(result, wrapped, parameters, arguments) \
    CREATOR(wrapped, parameters, arguments, H5P_DEFAULT, H5P_DEFAULT)
OLD_CREATORS(X)
#undef X

static hid_t kept(const struct library *library, const char *function, hid_t id)
{
    struct call call;

    if (id < 0 || open_files_journalled == 0 || !call_concerns_us(library))
        return id;
    call_begin(&call, function);
    struct open_file *file = call_file(&call, id);
    if (file && open_files_can_defer(file))
        unlinked_objects_keep(&call, file, id);
    return finish_creation(&call, id);
}

hid_t wrap_Dcreate_anon(hid_t id, hid_t type, hid_t space, hid_t creation, hid_t access)
{
    struct library *library = CALLERS_LIBRARY();
    TIME_THIS_CALL(library, id, ACTIVITY_CREATE);
    struct creation asked = {id, NULL, type, space, H5P_DEFAULT, creation, access, .id = H5I_INVALID_HID};

    create_amended(library, &asked);
    if (asked.id < 0)
        asked.id = library->next.Dcreate_anon(id, type, space, creation, access);
    return kept(library, "H5Dcreate_anon", created(library, &asked));
}

hid_t wrap_Gcreate_anon(hid_t id, hid_t creation, hid_t access)
{
    struct library *library = CALLERS_LIBRARY();
    return kept(library, "H5Gcreate_anon", library->next.Gcreate_anon(id, creation, access));
}

hid_t wrap_Dget_create_plist(hid_t id)
{
    struct library *library = CALLERS_LIBRARY();
    hid_t list = library->next.Dget_create_plist(id);
    struct call call;

    if (list < 0 || call_is_nested())
        return list;
    split_chunks_restore_list(library, id, list);
    if (!library_is_served(library) || !added_pipeline_is_possible())
        return list;
    call_begin(&call, "H5Dget_create_plist");
    added_pipeline_hide_from_netcdf(__builtin_return_address(0), id, list);
    call_end(&call);
    return list;
}
