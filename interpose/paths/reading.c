#include "interpose/paths/reading.h"

#include "aggregation/deferred/joint_transfer.h"
#include "aggregation/read/file_reads.h"
#include "aggregation/read/overlay.h"
#include "aggregation/read/read.h"
#include "aggregation/read/short_read.h"
#include "interpose/flush/settle.h"
#include "interpose/paths/by_hdf5.h"

enum outcome {
    ROUTED,
    FOR_HDF5,
    FOR_HDF5_ALONE, /* another rank may never come to HDF5's collective */
};

static void report_mode(const struct dataset *dataset, const struct arguments *arguments)
{
    transfer_list_report_read(arguments->transfer_list, dataset->id, arguments->memory_type);
}

/* False if it is left to HDF5 after all. */
static bool route(struct call *call, const struct arguments *arguments, bool collective,
                  struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;

    if (!collective && read_is_left_to_hdf5(dataset, arguments))
        return false;
    call_work(call);

    /* HDF5's own read does this on whichever ranks make it, and they may have to broadcast. */
    if (call->file->collective_metadata_reads)
        real_hdf5_load_index(dataset->id, failure);
    const enum read_outcome outcome = read_dataset(dataset, arguments, collective, failure);
    if (outcome == READ_DONE)
        report_mode(dataset, arguments);
    if (outcome == READ_LEFT_TO_HDF5)
        *failure = (struct failure){0};
    return outcome != READ_LEFT_TO_HDF5;
}

static bool route_short(struct call *call, const struct arguments *arguments)
{
    struct dataset *dataset = &call->dataset->dataset;

    if (!dataset->keeps_chunks || dataset->needs_hdf5_filters)
        return false;
    if (arguments->transfer_list != H5P_DEFAULT)
        call_work(call);
    return short_read(dataset, arguments);
}

static enum outcome meet_and_route(struct call *call, const struct arguments *arguments,
                                   struct failure *failure)
{
    const struct dataset *dataset = &call->dataset->dataset;
    struct file *file = dataset->file;
    const bool routes = dataset->routes_reads && !failure->failed;

    if (!routes && !file->journal && !file->reads)
        return FOR_HDF5;
    const enum transfer_mode mode = path_transfer_mode(call, arguments->transfer_list);
    bool meets = mode == TRANSFER_COLLECTIVE, is_alone = false;

    if (meets && call->file->is_serial)
        return FOR_HDF5; /* which refuses it */
    if (routes && mode == TRANSFER_INDEPENDENT && route_short(call, arguments))
        return ROUTED;
    if (meets && open_files_can_defer(call->file)) {
        const struct joint_decision decision =
            joint_transfer_meet_to_read(dataset, !dataset->refusal, &settle_listener);
        is_alone = !decision.none_defers && dataset->refusal;
        meets = decision.complete;
    }
    if (routes)
        return route(call, arguments, meets && file->team.size > 1, failure) ? ROUTED
               : mode == TRANSFER_COLLECTIVE                                 ? FOR_HDF5_ALONE
                                                                             : FOR_HDF5;
    is_alone |= meets && file->reads && !file_reads_meet(file, NULL, 0, 0).none_routes;
    return is_alone ? FOR_HDF5_ALONE : FOR_HDF5;
}

bool reading_route_or_forward(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    const enum outcome outcome = meet_and_route(call, arguments, failure);

    /* HDF5 needs nothing that we have failed to learn. */
    if (outcome != ROUTED && failure_is(failure, FAILURE_NO_MEMORY))
        *failure = (struct failure){0};
    if (outcome == FOR_HDF5_ALONE && !failure->failed)
        by_hdf5_read(call, arguments, true);
    return outcome != FOR_HDF5 || (failure->failed && call->dataset->dataset.has_added_pipeline);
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

bool reading_route_or_correct(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    const struct store *store = store_of(dataset);
    const enum outcome outcome = meet_and_route(call, arguments, failure);

    if (outcome == ROUTED)
        return true;
    const bool hdf5_can_read = !failure->failed && store->hdf5_can_read(dataset);
    const bool is_collective = path_transfer_mode(call, arguments->transfer_list) == TRANSFER_COLLECTIVE;
    const bool stays_collective = is_collective && outcome == FOR_HDF5 && needs_collective_read(call->file);

    if (hdf5_can_read && call->dataset->path != PATH_JOURNAL &&
        (!is_collective || (stays_collective && store->hdf5_can_read_collectively(dataset))))
        return false;
    call_work(call);

    /* For that look at the index, and since other ranks may be there. The real read reports faulty arguments.
     */
    if (stays_collective)
        real_hdf5_read_nothing(dataset->id, arguments->memory_type, arguments->transfer_list, NULL);
    if (!hdf5_can_read || overlay_replaces_hdf5(dataset)) {
        if (call->file->collective_metadata_reads)
            real_hdf5_load_index(dataset->id, failure);
        if (!failure->failed)
            overlay_read(dataset, arguments, true, failure);
    } else if (by_hdf5_read(call, arguments, true) >= 0 && call->dataset->path == PATH_JOURNAL) {
        call_work(call);
        overlay_read(dataset, arguments, false, failure);
    }
    call_work(call);
    if (is_collective || !hdf5_can_read)
        report_mode(dataset, arguments);
    return true;
}
