#include "interpose/paths/resizing.h"

#include "aggregation/deferred/transaction.h"
#include "aggregation/write/resize.h"
#include "interpose/flush/settle.h"
#include "support/numbers.h"

bool resizing_together(struct call *call, const uint64_t *asked, bool only_grow, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    uint64_t extent[MAX_DIMENSIONS] = {0};
    bool shrinks = false;

    call_work(call);
    if (!asked) {
        failure_record(failure, "the new extent is NULL");
    } else if (!failure->failed && dataset_refresh(dataset, failure)) {
        for (unsigned d = 0; d < dataset->grid.dimensions; d++) {
            extent[d] = only_grow ? larger(asked[d], dataset->grid.extent[d]) : asked[d];
            shrinks |= extent[d] < dataset->grid.extent[d];
        }
    }

    /* Pending writes were cut for the present extent, so they go in before it shrinks. */
    const bool commits =
        dataset->file->journal && deferred_meet_all(dataset->file, dataset->id, shrinks, &settle_listener);
    if (commits && !settle(call, call->file, dataset->id, SETTLE_TOGETHER))
        return true;
    if (commits)
        transaction_begin(dataset->file);
    if (resize_dataset(dataset, extent, failure) && !commits)
        deferred_note_growth(dataset);
    if (commits)
        settle_checkpoint(call->file, dataset->id);
    return true;
}
