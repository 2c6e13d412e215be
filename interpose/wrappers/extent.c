/* The wrappers that change a dataset's extent. */
#include "aggregation/deferred/transaction.h"
#include "aggregation/write/resize.h"
#include "interpose/flush/flush_points.h"
#include "interpose/policy/holding.h"
#include "interpose/policy/stale_reads.h"
#include "interpose/registry/open_datasets.h"
#include "interpose/registry/timing.h"
#include "support/numbers.h"

static void resize(struct call *call, struct open_dataset *handle, const uint64_t *asked, bool only_grow,
                   struct failure *failure)
{
    struct dataset *dataset = &handle->dataset;
    uint64_t extent[MAX_DIMENSIONS] = {0};
    bool shrinks = false;

    if (!asked) {
        failure_record(failure, "the new extent is NULL");
    } else if (!failure->failed && dataset_refresh(dataset, failure)) {
        for (unsigned d = 0; d < dataset->grid.dimensions; d++) {
            extent[d] = only_grow ? larger(asked[d], dataset->grid.extent[d]) : asked[d];
            shrinks |= extent[d] < dataset->grid.extent[d];
        }
    }

    /* Pending writes were cut for the present extent, so they go in before it shrinks. */
    const bool commits = dataset->file->journal && flush_points_gather(handle->file, dataset->id, shrinks);
    if (commits && !flush_points_commit(call, handle->file, dataset->id))
        return;
    if (commits)
        transaction_begin(dataset->file);
    if (!resize_dataset(dataset, extent, failure))
        call_fail(call, dataset->file, dataset->label, failure);
    else if (!commits)
        deferred_note_growth(dataset);
    if (commits)
        flush_points_checkpoint(handle->file, dataset->id);
}

/* False if the call is to be forwarded. */
static bool try_resize(const struct library *library, hid_t id, const uint64_t *extent, bool only_grow,
                       herr_t *status)
{
    struct failure failure = {0};
    struct call call;

    if (!call_concerns_us(library) || !open_datasets_may_be_routed(id))
        return false;
    call_begin(&call, only_grow ? "H5Dextend" : "H5Dset_extent");
    struct open_dataset *handle = open_datasets_get_routed(&call, id, &failure);
    const bool by_hdf5 = !handle || holding_resize(&call, handle, extent);
    if (!by_hdf5 && !call.failure.failed)
        resize(&call, handle, extent, only_grow, &failure);
    *status = call_finish(&call);
    return !by_hdf5 || *status < 0;
}

#define X(result, wrapped, parameters, arguments)                                             \
    result wrap_##wrapped parameters                                                          \
    {                                                                                         \
        struct library *library = CALLERS_LIBRARY();                                          \
        TIME_THIS_CALL(library, id, ACTIVITY_RESIZE);                                         \
        herr_t status;                                                                        \
        return try_resize(library, id, extent, false, &status)                                \
                   ? status                                                                   \
                   : stale_reads_forget_serial(library, id, library->next.wrapped arguments); \
    }
RESIZERS(X)
#undef X

herr_t wrap_Dextend(hid_t id, const uint64_t *extent)
{
    struct library *library = CALLERS_LIBRARY();
    TIME_THIS_CALL(library, id, ACTIVITY_RESIZE);
    herr_t status;
    return try_resize(library, id, extent, true, &status)
               ? status
               : stale_reads_forget_serial(library, id, library->next.Dextend(id, extent));
}
