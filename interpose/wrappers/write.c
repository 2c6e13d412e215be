/* The wrappers that write to datasets. */
#include "aggregation/write/write.h"
#include "aggregation/deferred/joint_transfer.h"
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/policy/forwarded_write.h"
#include "interpose/policy/holding.h"
#include "interpose/policy/independent_list.h"
#include "interpose/policy/same_call_check.h"
#include "interpose/policy/stale_reads.h"
#include "interpose/registry/timing.h"
#include "interpose/registry/tracking.h"
#include "support/clock.h"

static void write_jointly(struct open_dataset *handle, const struct arguments *arguments,
                          struct failure *failure)
{
    struct dataset *dataset = &handle->dataset;
    struct request request;
    uint64_t mark = clock_nanoseconds();

    request_open(&request, dataset, arguments, TO_FILE, failure);
    dataset->tally->seconds[STEP_MAP] += clock_lap(&mark);
    const struct joint_decision decision = joint_transfer_meet_to_write(
        dataset, true, failure->failed ? NULL : &request, &flush_points_listener);
    route_record(handle, decision.goes_through         ? ROUTE_COLLECTIVE
                         : decision.goes_to_background ? ROUTE_BACKGROUND
                                                       : ROUTE_DEFERRED);
    joint_transfer_write(decision, dataset, handle->path, &request, arguments->transfer_list,
                         &flush_points_listener, failure);
    request_close(&request);
}

static void write_alone(struct open_dataset *handle, const struct arguments *arguments,
                        struct failure *failure)
{
    route_record(handle, ROUTE_DEFERRED);
    if (!failure->failed)
        deferred_write(&handle->dataset, handle->path, arguments, failure);
}

static void write_routed(struct call *call, struct open_dataset *handle, enum routing route,
                         enum transfer_mode mode, const struct arguments *arguments, struct failure *failure)
{
    tracking_warn_of_profiler(handle->file);
    if (route == ROUTE_DEFERRED)
        (mode == TRANSFER_COLLECTIVE ? write_jointly : write_alone)(handle, arguments, failure);
    else
        write_collectively(&handle->dataset, arguments, failure);
    if (failure->failed)
        call_fail(call, &handle->file->file, handle->dataset.label, failure);
}

static bool write_by_hdf5(struct call *call, struct open_dataset *handle, hid_t id,
                          const struct arguments *arguments, hid_t list)
{
    if (handle)
        forwarded_write_count(handle, arguments);
    return forwarded_write_make(handle, id, arguments, list, &call->failure);
}

/*
 * For a collective write to a dataset that does not defer. Another rank may be writing one that does in this
 * same call, and so never come to HDF5's collective. Then this writes alone if it can, and gives true.
 */
static bool meet_or_forward_alone(struct call *call, struct open_dataset *handle,
                                  const struct arguments *arguments)
{
    const struct dataset *dataset = &handle->dataset;
    const struct joint_decision decision =
        joint_transfer_meet_to_write(dataset, false, NULL, &flush_points_listener);
    const bool alone = !decision.none_defers && dataset->refusal && dataset->filter_count == 0;

    if (alone) {
        const hid_t list = independent_list_make(arguments->transfer_list);
        route_record(handle, ROUTE_REFUSED);
        write_by_hdf5(call, handle, dataset->id, arguments, list);
        independent_list_end(list, arguments->transfer_list);
    }
    joint_transfer_part(decision, dataset->file);
    return alone;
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

/* A write that is forwarded concerns us only if it is recorded, or may need the same-call check or a meeting.
 */
static bool concerns_us_anyway(hid_t id, hid_t list)
{
    return route_is_watched() ||
           (list != H5P_DEFAULT && (open_files_filtered > 0 || open_files_journalled > 0) &&
            open_datasets_may_be_tracked(id));
}

/* `handle` may be NULL. */
static void write_one(struct call *call, hid_t id, struct open_dataset *handle,
                      const struct arguments *arguments, struct outcome *outcome, struct failure *failure)
{
    struct same_call same_call = {.mode = route_transfer_mode(arguments->transfer_list)};
    const enum routing route = handle ? route_choose(handle, same_call.mode) : ROUTE_REFUSED;

    outcome->forward = false;
    if (handle && holding_applies(handle)) {
        outcome->forward = !holding_write(call, handle, arguments, same_call.mode, failure);
        return;
    }
    if (route == ROUTE_REFUSED && !held_points_before_bypass(call, id))
        return;
    if (handle && route != ROUTE_DEFERRED && same_call.mode == TRANSFER_COLLECTIVE &&
        open_files_can_defer(handle->file) && meet_or_forward_alone(call, handle, arguments))
        return;
    same_call_enter(&same_call, id, handle);
    const bool agreed =
        same_call_check(&same_call, call, handle && handle->names ? handle->dataset.label : NULL);
    if (agreed && same_call.seeks_name && same_call.mode == TRANSFER_COLLECTIVE && route == ROUTE_COLLECTIVE)
        open_datasets_search_name(handle);
    if (handle && route != ROUTE_DEFERRED)
        route_record(handle, route);
    if (!agreed)
        return;
    outcome->forward = route == ROUTE_REFUSED || route == ROUTE_INDEPENDENT;
    outcome->independent = route == ROUTE_INDEPENDENT ? handle : NULL;
    if (!outcome->forward)
        write_routed(call, handle, route, same_call.mode, arguments, failure);
}

static void prepare_to_forward(struct call *call, struct open_dataset *handle,
                               const struct arguments *arguments, struct outcome *outcome)
{
    outcome->forward = !dataset_rounding(&handle->dataset);
    if (outcome->forward)
        forwarded_write_count(handle, arguments);
    else
        write_by_hdf5(call, handle, handle->dataset.id, arguments, arguments->transfer_list);
}

static struct outcome try_write(struct library *library, hid_t id, const struct arguments *arguments)
{
    struct outcome outcome = {.forward = true};
    struct failure failure = {0};
    struct open_dataset *handle = NULL;
    struct call call;

    const bool tracking = call_concerns_us(library);
    const bool anyway = tracking && concerns_us_anyway(id, arguments->transfer_list);
    if (anyway ||
        (tracking && (open_datasets_may_be_routed(id) || held_points_may_be_bypassed(library, id)))) {
        call_begin(&call, "H5Dwrite");
        handle = anyway || !open_datasets_rule_out(id) ? open_datasets_get(&call, id, &failure) : NULL;
        write_one(&call, id, handle, arguments, &outcome, &failure);
        if (handle && outcome.forward && !outcome.independent)
            prepare_to_forward(&call, handle, arguments, &outcome);
        outcome.status = call_finish(&call);
    }
    if (!handle && outcome.forward)
        route_record_untracked(library, id);
    return outcome;
}

/* With HDF5's own connector, an _async call is complete when it returns and adds nothing to its event set. */
#define X(result, wrapped, parameters, pass)                                                                 \
    result wrap_##wrapped parameters                                                                         \
    {                                                                                                        \
        struct library *library = CALLERS_LIBRARY();                                                         \
        TIME_THIS_CALL(library, id, ACTIVITY_WRITE);                                                         \
        struct arguments arguments = {type, memory_space, file_space, list, buffer};                         \
        struct outcome outcome = try_write(library, id, &arguments);                                         \
        herr_t status = outcome.forward ? stale_reads_forget_serial(library, id, library->next.wrapped pass) \
                                        : outcome.status;                                                    \
        if (status < 0 && outcome.independent)                                                               \
            explain_independent(outcome.independent);                                                        \
        return status;                                                                                       \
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

    if (handle && holding_applies(handle)) {
        if (!holding_write(call, handle, arguments, mode, &failure))
            write_by_hdf5(call, handle, id, arguments, arguments->transfer_list);
        return;
    }
    if (handle && route != ROUTE_DEFERRED)
        route_record(handle, route);
    if (route != ROUTE_REFUSED && route != ROUTE_INDEPENDENT)
        write_routed(call, handle, route, mode, arguments, &failure);
    else if (!write_by_hdf5(call, handle, id, arguments, arguments->transfer_list) &&
             route == ROUTE_INDEPENDENT)
        explain_independent(handle);
}

/* Enters the datasets for the check. True if any is routed or rounded. */
static bool enter_all(struct call *call, struct same_call *same_call, size_t count, const hid_t *ids)
{
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        const struct open_dataset *handle = open_datasets_get(call, ids[i], &(struct failure){0});
        same_call_enter(same_call, ids[i], handle);
        any |= handle && (!handle->dataset.refusal || dataset_rounding(&handle->dataset));
        if (!handle || handle->dataset.refusal)
            held_points_before_bypass(call, ids[i]);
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
        if (routes || !agreed || *status < 0)
            return true;
    }

    /* With an independent list, this only records each write. */
    for (size_t i = 0; i < count && complete && route_is_watched(); i++)
        try_write(library, id[i],
                  &(struct arguments){type[i], memory_space[i], file_space[i], H5P_DEFAULT, buffer[i]});
    return false;
}

#define X(result, wrapped, parameters, arguments)                             \
    result wrap_##wrapped parameters                                          \
    {                                                                         \
        struct library *library = CALLERS_LIBRARY();                          \
        TIME_THIS_CALL(library, id &&count ? *id : 0, ACTIVITY_WRITE);        \
        herr_t status;                                                        \
        if (!try_write_multi(library, count, PASS_TRANSFER, buffer, &status)) \
            status = library->next.wrapped arguments;                         \
        for (size_t i = 0; i < count && id; i++)                              \
            stale_reads_forget_serial(library, id[i], status);                \
        return status;                                                        \
    }
MULTI_WRITERS(X)
#undef X
