/* The path of datasets whose writes are deferred. */
#include "aggregation/deferred/joint_transfer.h"
#include "interpose/flush/settle.h"
#include "interpose/paths/reading.h"
#include "interpose/paths/resizing.h"
#include "interpose/paths/route.h"
#include "interpose/registry/mpi_files.h"
#include "support/clock.h"

static void write_jointly(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    struct request request;
    uint64_t mark = clock_nanoseconds();

    request_open(&request, dataset, arguments, TO_FILE, failure);
    dataset->tally->seconds[STEP_MAP] += clock_lap(&mark);
    const struct joint_decision decision =
        joint_transfer_meet_to_write(dataset, true, failure->failed ? NULL : &request, &settle_listener);
    route_record(call, decision.goes_through         ? ROUTE_COLLECTIVE
                       : decision.goes_to_background ? ROUTE_BACKGROUND
                                                     : ROUTE_DEFERRED);
    joint_transfer_write(decision, dataset, call->dataset->name, &request, arguments->transfer_list,
                         &settle_listener, failure);
    request_close(&request);
}

static bool write_deferred(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    call_work(call);
    mpi_files_warn_of_profiler(call->file);
    if (transfer_list_mode(arguments->transfer_list) == TRANSFER_COLLECTIVE) {
        write_jointly(call, arguments, failure);
        return true;
    }
    route_record(call, ROUTE_DEFERRED);
    if (!failure->failed)
        deferred_write(&call->dataset->dataset, call->dataset->name, arguments, failure);
    return true;
}

static bool write_chunk_deferred(struct call *call, const struct chunk_write *chunk, struct failure *failure)
{
    call_work(call);
    route_record(call, ROUTE_DEFERRED);
    if (!failure->failed)
        deferred_write_chunk(&call->dataset->dataset, call->dataset->name, chunk->corner, chunk->mask,
                             chunk->data, chunk->bytes, chunk->is_raw, failure);
    return true;
}

const struct dataset_path journal_path = {.write = write_deferred,
                                          .write_chunk = write_chunk_deferred,
                                          .read = reading_route_or_correct,
                                          .resize = resizing_together};
