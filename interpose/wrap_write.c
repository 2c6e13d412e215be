/* The wrappers that write to datasets. */
#include "aggregation/deferred.h"
#include "aggregation/engine.h"
#include "interpose/route.h"

static void write_routed(struct call *call, struct handle *handle, enum route route,
                         const struct arguments *arguments, struct failure *failure)
{
    if (route != ROUTE_DEFERRED)
        engine_write(&handle->dataset, arguments, failure);
    else if (!failure->failed)
        deferred_write(&handle->dataset, handle->path, arguments, failure);
    if (failure->failed)
        call_fail(call, &handle->file->file, handle->dataset.label, failure);
}

/* The one file in which the other ranks can be waiting for a collective write; or NULL. */
static struct open_file *only_shared_file(void)
{
    struct open_file *only = NULL;

    for (struct open_file *file = files_after(NULL); file; file = files_after(file)) {
        if (file->file.team.size == 1 || (files_can_defer(file) && file->file.settings.defer))
            continue;
        if (only)
            return NULL;
        only = file;
    }
    return only && !only->file.journal ? only : NULL;
}

/* True if `id` is no dataset, and this rank has told the others so. */
static bool join_without_dataset(struct call *call, hid_t id, const struct arguments *arguments)
{
    if (handles_know(id) || (h5.Iget_type(id) == H5I_DATASET && h5.Iis_valid(id) > 0) ||
        route_transfer_mode(arguments->transfer_list) != TRANSFER_COLLECTIVE)
        return false;
    struct open_file *file = only_shared_file();
    if (!file)
        return false;

    struct dataset dataset = {
        .file = &file->file, .id = id, .label = NO_NAME, .tally = &file->unlisted.tally};
    struct failure failure = {0};
    call_lock(call);
    failure_record(&failure, "the identifier is not that of an open dataset");
    engine_write(&dataset, arguments, &failure);
    call_fail(call, &file->file, NULL, &failure);
    return true;
}

static void explain_independent(const struct handle *handle)
{
    struct failure failure = {0};

    failure_record(&failure, "HDF5 takes only collective writes to a filtered dataset; "
                             "set H5SLUICE_DEFER=1 to allow independent ones");
    call_print_failure(&handle->file->file, handle->dataset.label, &failure);
}

struct outcome {
    bool forward;
    herr_t status;                    /* if it is not forwarded */
    const struct handle *independent; /* if it is, and HDF5 is going to refuse it */
};

static struct outcome try_write(struct library *library, hid_t id, const struct arguments *arguments)
{
    struct outcome outcome = {.forward = true};
    struct failure failure = {0};
    struct handle *handle = NULL;
    struct call call;

    if (call_concerns_us(library) && (route_is_watched() || handles_may_be_routed(id))) {
        call_begin(&call, "H5Dwrite");
        handle = handles_get(&call, id, &failure);
        if (handle) {
            enum route route = route_choose(handle, arguments->transfer_list);
            route_record(handle, route);
            outcome.forward = route == ROUTE_REFUSED || route == ROUTE_INDEPENDENT;
            outcome.independent = route == ROUTE_INDEPENDENT ? handle : NULL;
            if (!outcome.forward)
                write_routed(&call, handle, route, arguments, &failure);
        } else {
            outcome.forward = !join_without_dataset(&call, id, arguments);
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
static void write_one_of_many(struct call *call, hid_t id, const struct arguments *arguments)
{
    struct failure failure = {0};
    struct handle *handle = handles_get(call, id, &failure);
    enum route route = handle ? route_choose(handle, arguments->transfer_list) : ROUTE_REFUSED;

    if (handle)
        route_record(handle, route);
    else if (join_without_dataset(call, id, arguments))
        return;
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

static bool routes_any(struct library *library, size_t count, const hid_t *ids)
{
    bool any = false;
    struct call call;

    if (!call_concerns_us(library))
        return false;
    call_begin(&call, "H5Dwrite_multi");
    for (size_t i = 0; i < count && !any; i++)
        any = handles_get_routed(&call, ids[i], &(struct failure){0});
    call_end(&call);
    return any;
}

/* False if the call is to be forwarded whole. */
static bool try_write_multi(struct library *library, TRANSFERS, const void **buffer, herr_t *status)
{
    struct call call;

    if (!id || !type || !memory_space || !file_space || !buffer)
        return false;
    if (!routes_any(library, count, id)) {
        /* With an independent list, this only records each write. */
        for (size_t i = 0; i < count && route_is_watched(); i++)
            try_write(library, id[i], &(struct arguments){.transfer_list = H5P_DEFAULT});
        return false;
    }
    call_begin(&call, "H5Dwrite_multi");
    for (size_t i = 0; i < count; i++)
        write_one_of_many(&call, id[i],
                          &(struct arguments){type[i], memory_space[i], file_space[i], list, buffer[i]});
    *status = call_finish(&call);
    return true;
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
