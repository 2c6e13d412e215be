#include "interpose/policy/write.h"

#include "aggregation/deferred/joint_transfer.h"
#include "interpose/flush/settle.h"
#include "interpose/paths/by_hdf5.h"
#include "interpose/paths/route.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/raw_chunks.h"
#include "interpose/policy/same_call_check.h"
#include "interpose/registry/lookup.h"

static bool conclude(struct call *call, bool is_made, const struct failure *failure)
{
    if (is_made && failure->failed)
        call_fail_in_dataset(call, failure);
    return is_made;
}

/*
 * For a collective write to a dataset that does not defer. Another rank may be writing one that does in this
 * same call, and so never come to HDF5's collective. Then this writes alone if it can, and gives true.
 */
static bool meet_or_write_alone(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    const struct dataset *dataset = &call->dataset->dataset;
    const struct joint_decision decision =
        joint_transfer_meet_to_write(dataset, false, NULL, &settle_listener);
    const bool is_alone = !decision.none_defers && dataset->refusal && dataset->filter_count == 0;

    if (is_alone) {
        *failure = (struct failure){0};
        route_record_forwarded(call, arguments, dataset->refusal);
        by_hdf5_write(call, arguments, true, failure);
    }
    joint_transfer_part(decision, dataset->file);
    return is_alone;
}

/* Collective if the write is. False if there is nothing more to do: the call has failed, or has been made. */
static bool join_other_ranks(struct call *call, hid_t id, const struct arguments *arguments,
                             struct failure *failure)
{
    struct open_dataset *open = call->dataset;
    struct same_call same_call = {.mode = path_transfer_mode(call, arguments->transfer_list)};

    if (same_call.mode == TRANSFER_INDEPENDENT)
        return true;
    if (open && same_call.mode == TRANSFER_COLLECTIVE && open_files_can_defer(open->file) &&
        meet_or_write_alone(call, arguments, failure))
        return false;
    same_call_enter(&same_call, id, open);
    if (!same_call_check(&same_call, call, open && open->names ? open->dataset.label : NULL)) {
        *failure = (struct failure){0};
        return false;
    }
    if (open && same_call.seeks_name && same_call.mode == TRANSFER_COLLECTIVE && open->path == PATH_DIRECT) {
        const hid_t nameless = real_hdf5_open_address(id, open->dataset.address);
        open_datasets_learn_name(open, nameless);
        real_hdf5_release(nameless);
    }
    return true;
}

static bool take_path(struct call *call, struct arguments *arguments, struct failure *failure)
{
    added_pipeline_fit_file_space(call, arguments, failure);
    const bool is_made = path_of(call->dataset)->write(call, arguments, failure);

    route_sample(call, arguments);
    return conclude(call, is_made, failure);
}

bool write_dataset(struct call *call, hid_t id, struct arguments arguments)
{
    struct failure failure = {0};
    const struct open_dataset *open = lookup_dataset(call, id, &failure);
    const hid_t file_space = arguments.file_space;
    const bool may_wait = !open || (open->path != PATH_JOURNAL && open->file->file.team.size > 1);

    if (may_wait && !join_other_ranks(call, id, &arguments, &failure))
        return conclude(call, true, &failure);
    if (!open) {
        call_stop_work(call);
        route_record_untracked(call->library, id);
        return false;
    }
    if (take_path(call, &arguments, &failure))
        return true;
    if (arguments.file_space != file_space)
        by_hdf5_write(call, &arguments, false, &failure);
    return arguments.file_space != file_space;
}

/* Enters the datasets for the check. True if any is routed or rounded. */
static bool enter_all(struct call *call, struct same_call *same_call, const struct many_transfers *many)
{
    bool any = false;

    for (size_t i = 0; i < many->count; i++) {
        const struct open_dataset *open = lookup_dataset(call, many->ids[i], &(struct failure){0});
        same_call_enter(same_call, many->ids[i], open);
        any |= open && (open->path != PATH_FORWARD || dataset_rounding(&open->dataset));
    }
    return any;
}

/* With no datasets it is not collective, even in HDF5. A failure does not stop the rest, in which other ranks
 * may be waiting. */
bool write_datasets(struct call *call, const struct many_transfers *many)
{
    const bool is_complete = many_transfers_are_complete(many);

    if (many->count == 0)
        return false;
    call_work(call);
    struct same_call same_call = {.mode = transfer_list_mode(many->transfer_list),
                                  .mistake = is_complete ? NULL : "an array of arguments is NULL"};
    const bool one_by_one = many->ids && enter_all(call, &same_call, many) && is_complete;

    if (!same_call_check(&same_call, call, NULL))
        return true;
    for (size_t i = 0; i < many->count && is_complete; i++) {
        struct failure failure = {0};
        struct arguments arguments = many_transfers_item(many, i);
        const bool is_made =
            lookup_dataset(call, many->ids[i], &failure) && take_path(call, &arguments, &failure);

        if (!call->dataset) {
            call_stop_work(call);
            route_record_untracked(call->library, many->ids[i]);
        }
        if (one_by_one && !is_made)
            CALL_FORWARD(call, call->library->next.Dwrite(many->ids[i], arguments.memory_type,
                                                          arguments.memory_space, arguments.file_space,
                                                          arguments.transfer_list, arguments.buffer));
    }
    if (!one_by_one)
        call_attach(call, call->file, NULL);
    return one_by_one;
}

bool write_chunk(struct call *call, hid_t id, struct chunk_write chunk)
{
    struct failure failure = {0};
    struct buffer raw = {0};
    const struct open_dataset *open =
        chunk.corner && chunk.data && chunk.bytes > 0 ? lookup_dataset(call, id, &failure) : NULL;
    bool is_made = true;

    if (!open || open->file->file.read_only)
        return false;
    if (failure.failed || raw_chunks_recognise(call, &chunk, &raw, &failure)) {
        is_made = path_of(open)->write_chunk && path_of(open)->write_chunk(call, &chunk, &failure);

        /* A rule has taken the program's filters away. */
        if (!is_made && chunk.is_raw)
            CALL_FORWARD(call, call->library->next.Dwrite_chunk(id, chunk.transfer_list, 0, chunk.corner,
                                                                chunk.bytes, chunk.data));
    }
    buffer_free(&raw);
    return conclude(call, is_made || chunk.is_raw, &failure);
}

bool write_extent(struct call *call, hid_t id, const uint64_t *extent, bool only_grow)
{
    struct failure failure = {0};
    const struct open_dataset *open = lookup_dataset(call, id, &failure);

    return open && path_of(open)->resize &&
           conclude(call, path_of(open)->resize(call, extent, only_grow, &failure), &failure);
}
