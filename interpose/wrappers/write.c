/* The wrappers that write to datasets. */
#include "aggregation/write/write.h"
#include "aggregation/deferred/deferred.h"
#include "aggregation/request/transfer_list.h"
#include "interpose/policy/same_call_check.h"
#include "interpose/registry/tracking.h"

static void write_routed(struct call *call, struct open_dataset *handle, enum routing route,
                         const struct arguments *arguments, struct failure *failure)
{
    tracking_warn_of_profiler(handle->file);
    if (route != ROUTE_DEFERRED)
        write_collectively(&handle->dataset, arguments, failure);
    else if (!failure->failed)
        deferred_write(&handle->dataset, handle->path, arguments, failure);
    if (failure->failed)
        call_fail(call, &handle->file->file, handle->dataset.label, failure);
    else if (route == ROUTE_DEFERRED && route_transfer_mode(arguments->transfer_list) == TRANSFER_COLLECTIVE)
        transfer_list_report(arguments->transfer_list, STRATEGY_LINKED_CHUNK); /* the commit is collective */
}

static void explain_independent(const struct open_dataset *handle)
{
    struct failure failure = {0};

    failure_record(&failure, "HDF5 takes only collective writes to a filtered dataset; "
                             "set H5SLUICE_DEFER=1 to allow independent ones");
    call_print_failure(&handle->file->file, handle->dataset.label, &failure);
}

struct outcome {
    bool forward;
    herr_t status;                          /* if it is not forwarded */
    const struct open_dataset *independent; /* if it is, and HDF5 is going to refuse it */
};

/* A write that is forwarded concerns us only if it is recorded, or may need the same-call check. */
static bool concerns_us_anyway(hid_t id, hid_t list)
{
    return route_is_watched() ||
           (list != H5P_DEFAULT && open_files_filtered > 0 && open_datasets_may_be_tracked(id));
}

static struct outcome try_write(struct library *library, hid_t id, const struct arguments *arguments)
{
    struct outcome outcome = {.forward = true};
    struct failure failure = {0};
    struct open_dataset *handle = NULL;
    struct call call;

    const bool tracking = call_concerns_us(library);
    const bool anyway = tracking && concerns_us_anyway(id, arguments->transfer_list);
    if (anyway || (tracking && open_datasets_may_be_routed(id))) {
        call_begin(&call, "H5Dwrite");
        struct same_call same_call = {.mode = route_transfer_mode(arguments->transfer_list)};
        handle = anyway || !open_datasets_rule_out(id) ? open_datasets_get(&call, id, &failure) : NULL;
        const enum routing route = handle ? route_choose(handle, same_call.mode) : ROUTE_REFUSED;
        same_call_enter(&same_call, id, handle);
        const bool agreed =
            same_call_check(&same_call, &call, handle && handle->names ? handle->dataset.label : NULL);
        if (agreed && same_call.seeks_name && same_call.mode == TRANSFER_COLLECTIVE &&
            route == ROUTE_COLLECTIVE)
            open_datasets_search_name(handle);
        if (handle)
            route_record(handle, route);
        if (!agreed) {
            outcome.forward = false;
        } else if (route == ROUTE_INDEPENDENT) {
            outcome.independent = handle;
        } else if (route != ROUTE_REFUSED) {
            outcome.forward = false;
            write_routed(&call, handle, route, arguments, &failure);
        }
        outcome.status = call_finish(&call);
    }
    if (!handle && outcome.forward)
        route_record_untracked(library, id);
    return outcome;
}

/* With HDF5's own connector, an _async call is complete when it returns and adds nothing to its event set. */
#define X(result, wrapped, parameters, pass)                                           \
    result wrap_##wrapped parameters                                                   \
    {                                                                                  \
        struct library *library = CALLERS_LIBRARY();                                   \
        struct arguments arguments = {type, memory_space, file_space, list, buffer};   \
        struct outcome outcome = try_write(library, id, &arguments);                   \
        herr_t status = outcome.forward ? library->next.wrapped pass : outcome.status; \
        if (status < 0 && outcome.independent)                                         \
            explain_independent(outcome.independent);                                  \
        return status;                                                                 \
    }
WRITERS(X)
#undef X

/* One dataset of H5Dwrite_multi(). A failure does not stop the rest, in which other ranks may be waiting. */
static void write_one_of_many(struct call *call, hid_t id, enum transfer_mode mode,
                              const struct arguments *arguments)
{
    struct failure failure = {0};
    struct open_dataset *handle = open_datasets_get(call, id, &failure);
    enum routing route = handle ? route_choose(handle, mode) : ROUTE_REFUSED;

    if (handle)
        route_record(handle, route);
    if (route != ROUTE_REFUSED && route != ROUTE_INDEPENDENT) {
        write_routed(call, handle, route, arguments, &failure);
        return;
    }
    herr_t status = h5.Dwrite(id, arguments->memory_type, arguments->memory_space, arguments->file_space,
                              arguments->transfer_list, arguments->buffer);
    if (!real_hdf5_check(status, "writing a dataset that is not routed", &call->failure) &&
        route == ROUTE_INDEPENDENT)
        explain_independent(handle);
}

/* Enters the datasets for the check. True if any is routed. */
static bool enter_all(struct call *call, struct same_call *same_call, size_t count, const hid_t *ids)
{
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        const struct open_dataset *handle = open_datasets_get(call, ids[i], &(struct failure){0});
        same_call_enter(same_call, ids[i], handle);
        any |= handle && !handle->dataset.refusal;
    }
    return any;
}

/* False if the call is to be forwarded whole. With no datasets it is not collective, even in HDF5. */
static bool try_write_multi(struct library *library, TRANSFERS, const void **buffer, herr_t *status)
{
    const bool complete = id && type && memory_space && file_space && buffer;
    struct call call;

    if (count > 0 && call_concerns_us(library)) {
        call_begin(&call, "H5Dwrite_multi");
        struct same_call same_call = {.mode = route_transfer_mode(list),
                                      .mistake = complete ? NULL : "an array of arguments is NULL"};
        const bool routes = id && enter_all(&call, &same_call, count, id) && complete;
        const bool agreed = same_call_check(&same_call, &call, NULL);
        for (size_t i = 0; i < count && routes && agreed; i++)
            write_one_of_many(&call, id[i], same_call.mode,
                              &(struct arguments){type[i], memory_space[i], file_space[i], list, buffer[i]});
        *status = call_finish(&call);
        if (routes || !agreed)
            return true;
    }

    /* With an independent list, this only records each write. */
    for (size_t i = 0; i < count && complete && route_is_watched(); i++)
        try_write(library, id[i], &(struct arguments){.transfer_list = H5P_DEFAULT});
    return false;
}

#define X(result, wrapped, parameters, arguments)                              \
    result wrap_##wrapped parameters                                           \
    {                                                                          \
        struct library *library = CALLERS_LIBRARY();                           \
        herr_t status;                                                         \
        return try_write_multi(library, count, PASS_TRANSFER, buffer, &status) \
                   ? status                                                    \
                   : library->next.wrapped arguments;                          \
    }
MULTI_WRITERS(X)
#undef X
