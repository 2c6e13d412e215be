/*
 * The wrappers that read datasets. A read is routed, or else left to HDF5 and corrected, since HDF5 alone
 * would miss pending writes and can mistake a filter mask.
 */
#include "aggregation/read/read.h"
#include "aggregation/deferred/joint_transfer.h"
#include "aggregation/read/element_read.h"
#include "aggregation/read/file_reads.h"
#include "aggregation/read/overlay.h"
#include "aggregation/request/transfer_list.h"
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/policy/holding.h"
#include "interpose/policy/independent_list.h"
#include "interpose/policy/route.h"
#include "interpose/policy/stale_reads.h"
#include "interpose/registry/timing.h"

/* One read, in three steps: read_begin(), HDF5's own read if `by_hdf5`, and read_end(). */
struct read {
    struct open_dataset *handle;
    struct arguments arguments;
    hid_t list; /* for HDF5 to read with */
    bool by_hdf5;
    bool made_independent;
};

static void make_independent(struct read *read)
{
    if (route_transfer_mode(read->list) != TRANSFER_COLLECTIVE)
        return;
    read->made_independent = true;
    read->list = independent_list_make(read->list);
}

static void restore_list(const struct read *read)
{
    if (read->made_independent)
        independent_list_end(read->list, read->arguments.transfer_list);
}

/*
 * Another rank may be reading a routed dataset in this same call, and so never come to HDF5's collective.
 * Gives whether the others are still worth waiting for.
 */
static bool meet_for_order(struct read *read, const struct open_dataset *handle)
{
    if (!open_files_can_defer(handle->file))
        return true;
    const struct joint_decision decision =
        joint_transfer_meet_to_read(&handle->dataset, read->handle, &flush_points_listener);
    if (!decision.none_defers && !read->handle)
        make_independent(read);
    return decision.complete;
}

static void read_overlay(struct call *call, struct read *read, struct failure *failure)
{
    struct dataset *dataset = &read->handle->dataset;

    if (failure->failed || !overlay_read(dataset, &read->arguments, !read->by_hdf5, failure))
        call_fail(call, dataset->file, dataset->label, failure);
}

static void report_mode(const struct read *read)
{
    transfer_list_report_read(read->arguments.transfer_list, read->handle->dataset.id,
                              read->arguments.memory_type);
}

/*
 * HDF5's collective read looks at the chunk index on every rank and bypasses the chunk cache. An independent
 * one leaves other entries in the ranks' metadata caches, which matters where HDF5 broadcasts those.
 * Elsewhere it is the safer of the two, since it honours every filter mask.
 */
static bool needs_collective_read(const struct open_file *file)
{
    return file->collective_metadata_reads && !open_files_can_defer(file);
}

/* Whether HDF5 can be given the read as it is, collective or not. */
static bool is_left_to_hdf5(const struct open_dataset *handle)
{
    const struct dataset *dataset = &handle->dataset;

    return needs_collective_read(handle->file) && store_of(dataset)->hdf5_can_read(dataset) &&
           store_of(dataset)->hdf5_can_read_collectively(dataset);
}

/*
 * A rank that reads by itself first takes part in HDF5's collective read with nothing selected, for that look
 * at the index, and since other ranks may be there. Faulty arguments are left for the real read to report.
 */
static void join_with_nothing(const struct read *read, hid_t id)
{
    if (needs_collective_read(read->handle->file) && route_transfer_mode(read->list) == TRANSFER_COLLECTIVE)
        real_hdf5_read_nothing(id, read->arguments.memory_type, read->list, &(struct failure){0});
}

/* The cause names the dataset, since the ranks that are not at fault have only their error stacks. */
static void fail(struct call *call, const struct dataset *dataset, const struct failure *failure)
{
    struct failure named = {.agreed = failure->agreed, .rank = failure->rank};

    call_print_failure(dataset->file, dataset->label, failure);
    failure_record_as(&named, failure->kind, "dataset %.100s: %s", dataset->label, failure->cause);
    if (!call->failure.failed)
        call->failure = named;
}

/* False if it is left to HDF5 after all. */
static bool route(struct call *call, const struct read *read, struct open_dataset *handle, bool collective)
{
    struct dataset *dataset = &handle->dataset;
    struct failure failure = {0};

    /* HDF5's own read does this on whichever ranks make it, and they may have to broadcast. */
    if (handle->file->collective_metadata_reads)
        real_hdf5_load_index(dataset->id, &failure);
    const enum read_outcome outcome = read_dataset(dataset, &read->arguments, collective, &failure);
    if (outcome == READ_FAILED)
        fail(call, dataset, &failure);
    if (outcome == READ_DONE)
        transfer_list_report_read(read->arguments.transfer_list, dataset->id, read->arguments.memory_type);
    return outcome != READ_LEFT_TO_HDF5;
}

/* Meets the other ranks, and routes the read if it can. False if HDF5 has to do it. */
static bool meet_and_route(struct call *call, struct read *read, struct open_dataset *handle, bool usable)
{
    struct file *file = &handle->file->file;
    const enum transfer_mode mode = route_transfer_mode(read->list);

    if (usable && handle->dataset.routes_reads && mode == TRANSFER_INDEPENDENT &&
        element_read(&handle->dataset, &read->arguments))
        return true;
    const bool meets = mode == TRANSFER_COLLECTIVE && meet_for_order(read, handle);

    if (usable && handle->dataset.routes_reads) {
        if (route(call, read, handle, meets))
            return true;
        make_independent(read);
    } else if (meets && file->reads && !file_reads_meet(file, NULL, 0, 0).none_routes) {
        make_independent(read);
    }
    return false;
}

static bool may_have_to_meet(hid_t list)
{
    return list != H5P_DEFAULT && (open_files_journalled > 0 || open_files_reading > 0);
}

static void read_begin(struct call *call, struct read *read, hid_t id)
{
    struct failure failure = {0};

    call->reading = true;
    if (holding_read(call, id, &read->arguments))
        return;
    read->list = read->arguments.transfer_list;
    const bool matters =
        !open_datasets_rule_out(id) ||
        (may_have_to_meet(read->list) && route_transfer_mode(read->list) == TRANSFER_COLLECTIVE);
    struct open_dataset *handle = matters ? open_datasets_get(call, id, &failure) : NULL;
    read->handle = handle && !handle->dataset.refusal ? handle : NULL;
    read->by_hdf5 = !handle || !meet_and_route(call, read, handle, !failure.failed);
    if (!read->by_hdf5)
        return;
    if (!read->handle || (!failure.failed && is_left_to_hdf5(read->handle)))
        return;
    join_with_nothing(read, id);
    if (failure.failed || !store_of(&read->handle->dataset)->hdf5_can_read(&read->handle->dataset) ||
        overlay_replaces_hdf5(&read->handle->dataset, &read->arguments)) {
        if (read->handle->file->collective_metadata_reads)
            real_hdf5_load_index(id, &failure);
        read->by_hdf5 = false;
        read_overlay(call, read, &failure);
        restore_list(read);
        report_mode(read);
    } else {
        make_independent(read);
    }
}

static bool read_is_unfinished(const struct read *read)
{
    return read->made_independent || (read->handle && open_datasets_defer(read->handle));
}

static void read_end(struct call *call, struct read *read, herr_t status)
{
    restore_list(read);
    if (read->made_independent && read->handle)
        report_mode(read);
    if (status >= 0 && read->handle && open_datasets_defer(read->handle))
        read_overlay(call, read, &(struct failure){0});
}

static herr_t before_read(struct read *read, hid_t id)
{
    struct call call;

    call_begin(&call, "H5Dread");
    read_begin(&call, read, id);
    return call_finish(&call);
}

/* What HDF5 has put on the error stack is set aside while we call it again. */
static herr_t after_read(struct read *read, herr_t status)
{
    struct call call;

    if (!read_is_unfinished(read))
        return status;
    hid_t errors = error_stack_set_aside(status);
    call_begin(&call, "H5Dread");
    call.reading = true;
    call_lock(&call);
    read_end(&call, read, status);
    call_end(&call);
    if (errors >= 0)
        h5.Eset_current_stack(errors);
    return call_result(&call, status);
}

static bool may_concern_us(hid_t id, hid_t list)
{
    return open_datasets_may_be_read(id) || (may_have_to_meet(list) && open_datasets_may_be_tracked(id));
}

#define X(result, wrapped, parameters, pass)                                              \
    result wrap_##wrapped parameters                                                      \
    {                                                                                     \
        struct library *library = CALLERS_LIBRARY();                                      \
        TIME_THIS_CALL(library, id, ACTIVITY_READ);                                       \
        if (!call_concerns_us(library) ||                                                 \
            !(may_concern_us(id, list) || held_points_may_be_bypassed(library, id)))      \
            return library->next.wrapped pass;                                            \
        struct read read = {.arguments = {type, memory_space, file_space, list, buffer}}; \
        herr_t status = before_read(&read, id);                                           \
        list = read.list;                                                                 \
        return read.by_hdf5 ? after_read(&read, library->next.wrapped pass) : status;     \
    }
READERS(X)
#undef X

static void read_one_of_many(struct call *call, hid_t id, const struct arguments *arguments, void *buffer)
{
    struct read read = {.arguments = *arguments};

    read_begin(call, &read, id);
    if (!read.by_hdf5)
        return;
    herr_t status = h5.Dread(id, arguments->memory_type, arguments->memory_space, arguments->file_space,
                             read.list, buffer);
    real_hdf5_check(status, "reading a dataset", &call->failure);
    read_end(call, &read, status);
}

/* False if the call is to be forwarded whole. */
static bool try_read_multi(const struct library *library, TRANSFERS, void **buffer, herr_t *status)
{
    bool any = false;
    struct call call;

    if (!call_concerns_us(library) || !id || !type || !memory_space || !file_space || !buffer)
        return false;
    call_begin(&call, "H5Dread_multi");
    for (size_t i = 0; i < count && library->hold.dataset_count > 0; i++)
        held_points_store(&call, id[i], HELD_IN_DATASET);
    for (size_t i = 0; i < count && !any; i++) {
        struct failure failure = {0};
        const struct open_dataset *handle =
            open_datasets_rule_out(id[i]) ? NULL : open_datasets_get(&call, id[i], &failure);
        any = handle && (handle->dataset.routes_reads ||
                         (!handle->dataset.refusal && (failure.failed || !is_left_to_hdf5(handle))));
    }
    for (size_t i = 0; i < count && any; i++)
        read_one_of_many(&call, id[i],
                         &(struct arguments){type[i], memory_space[i], file_space[i], list, buffer[i]},
                         buffer[i]);
    *status = call_finish(&call);
    return any || *status < 0;
}

#define X(result, wrapped, parameters, arguments)                             \
    result wrap_##wrapped parameters                                          \
    {                                                                         \
        struct library *library = CALLERS_LIBRARY();                          \
        TIME_THIS_CALL(library, id &&count ? *id : 0, ACTIVITY_READ);         \
        herr_t status;                                                        \
        return try_read_multi(library, count, PASS_TRANSFER, buffer, &status) \
                   ? status                                                   \
                   : library->next.wrapped arguments;                         \
    }
MULTI_READERS(X)
#undef X

#define X(result, wrapped, parameters, arguments)                                \
    result wrap_##wrapped parameters                                             \
    {                                                                            \
        struct library *library = CALLERS_LIBRARY();                             \
        return stale_reads_forget(library, id, library->next.wrapped arguments); \
    }
REFRESHERS(X)
#undef X
