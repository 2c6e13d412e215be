#include "interpose/policy/effects.h"

#include "interpose/flush/settle.h"
#include "interpose/registry/lookup.h"

#include <stdlib.h>
#include <string.h>

static bool find_dataset(struct call *call, hid_t id, struct effect_state *state)
{
    (void)state;
    lookup_known(call, id);
    return true;
}

static void note_flush(struct call *call, hid_t id, struct effect_state *state)
{
    (void)id, (void)state;
    if (call->dataset && call->status >= 0)
        open_datasets_flushed(call->dataset);
}

const struct effect effect_flushes_dataset = {ACTIVITY_FLUSH, find_dataset, note_flush};

/* A larger cache moves a full disk's error to the dataset's close, which h5py cannot raise. */
static void fail_if_chunks_are_lost(struct call *call)
{
    struct failure failure = {0};

    if (!call->file || !call->file->has_lost_chunks)
        return;
    failure_record(
        &failure,
        "a dataset's cached chunks could not be stored, so it has lost values; the disk may be full");
    call_fail(call, &call->file->file, NULL, &failure);
}

/* What could be committed is flushed even if the rest could not. */
static bool flush_file(struct call *call, hid_t id, struct effect_state *state)
{
    (void)state;
    settle(call, lookup_file(call, id), id, SETTLE_FOR_FLUSH);
    fail_if_chunks_are_lost(call);
    return true;
}

const struct effect effect_flushes_file = {ACTIVITY_FLUSH, flush_file, NULL};

/* HDF5 flushes every file that has an identifier, so all ranks are here. */
static bool flush_all_files(struct call *call, hid_t id, struct effect_state *state)
{
    size_t count;

    (void)id, (void)state;
    call_work(call);
    hid_t *ids = open_files_list_open(H5F_OBJ_ALL, H5F_OBJ_FILE, &count, &call->failure);
    for (size_t i = 0; i < count; i++)
        settle(call, lookup_file(call, ids[i]), ids[i], SETTLE_TOGETHER);
    free(ids);
    return !call->failure.failed;
}

const struct effect effect_flushes_all_files = {ACTIVITIES, flush_all_files, NULL};

static bool read_whole_file(struct call *call, hid_t id, struct effect_state *state)
{
    (void)state;
    return settle(call, lookup_file(call, id), id, SETTLE_FILE);
}

const struct effect effect_reads_whole_file = {ACTIVITY_READ, read_whole_file, NULL};

static void note_change(struct call *call, hid_t id, struct effect_state *state)
{
    (void)state;
    if (lookup_known(call, id) && call->file)
        file_note_change(&call->file->file);
}

const struct effect effect_changes_dataset = {ACTIVITIES, NULL, note_change};

static bool rewrite_file(struct call *call, hid_t id, struct effect_state *state)
{
    struct open_file *file = lookup_file(call, id);

    (void)state;
    if (!settle(call, file, id, SETTLE_TOGETHER))
        return false;
    if (file && file->file.store->note)
        file->file.store->note(&file->file, 0, STORE_CHANGED);
    if (file)
        file_note_change(&file->file);
    return true;
}

const struct effect effect_rewrites_file = {ACTIVITIES, rewrite_file, NULL};

static void note_move(struct call *call, hid_t id, struct effect_state *state)
{
    (void)id, (void)state;
    for (struct open_file *file = NULL;
         call->registry->journalled_files > 0 && (file = open_files_after(file));)
        deferred_note_renaming(&file->file);
}

const struct effect effect_moves_link = {ACTIVITIES, NULL, note_move};

static bool begin_deletion(struct call *call, hid_t id, struct effect_state *state)
{
    struct open_file *file =
        call->registry->journalled_files + call->registry->watched_files > 0 ? lookup_file(call, id) : NULL;

    if (file && file->file.rules)
        file->file.rules->deletions++;
    if (!file || !open_files_can_defer(file))
        return true;
    file_note_change(&file->file);
    state->has_begun = settle(call, file, id, SETTLE_TOGETHER) &&
                       unlinked_objects_before_deletion(call, file, id, &state->open);
    return state->has_begun;
}

static void end_deletion(struct call *call, hid_t id, struct effect_state *state)
{
    (void)id;
    if (!state->has_begun)
        return;
    call_work(call);
    unlinked_objects_after_deletion(call, call->file, &state->open);
}

const struct effect effect_deletes = {ACTIVITIES, begin_deletion, end_deletion};

/* If the close fails, H5Idec_ref leaves the identifier with a dataset that has been freed, and H5Dclose does
 * not. */
static void guard_cached_chunks(struct call *call, const struct handle *handle, struct effect_state *state)
{
    const hid_t id = handle->id;
    const bool may_fail_by_us =
        handle->dataset && handle->dataset->hdf5_cache_bytes > 0 && strcmp(call->function, "H5Idec_ref") == 0;

    state->may_lose_chunks = handle->dataset && handle->dataset->is_unflushed && h5.Iis_valid(id) > 0;
    if (!may_fail_by_us && !(handle->is_file && call->file->has_lost_chunks))
        return;
    call_work(call);
    if (h5.Iget_ref(id) != 1)
        return;
    state->is_made = may_fail_by_us;
    if (may_fail_by_us)
        CALL_FORWARD(call, call->library->next.Dclose(id));
    else
        fail_if_chunks_are_lost(call);
}

/* After a failed commit the file still closes: the program has no way to mend it and try again. */
static bool begin_release(struct call *call, hid_t id, struct effect_state *state)
{
    const struct handle *handle = lookup_known(call, id);

    if (handle && call->file)
        guard_cached_chunks(call, handle, state);
    if (!state->is_made)
        settle_if_file_closes(call, id);
    return true;
}

static void end_release(struct call *call, hid_t id, struct effect_state *state)
{
    if (call->status < 0 && state->may_lose_chunks)
        call->file->has_lost_chunks = true;
    lookup_forget_if_closed(call, id);
}

const struct effect effect_releases = {ACTIVITY_CLOSE, begin_release, end_release};

/*
 * We take a reference to every file identifier, so that no file can close inside the call. It closes when we
 * let go, after its commit.
 */
static bool hold_files(struct call *call, hid_t id, struct effect_state *state)
{
    (void)id;
    if (call->registry->journalled_files == 0)
        return true;
    call_work(call);
    state->held_files = open_files_list_open(H5F_OBJ_ALL, H5F_OBJ_FILE, &state->held_count, &call->failure);
    for (size_t i = 0; i < state->held_count; i++)
        h5.Iinc_ref(state->held_files[i]);
    return !call->failure.failed;
}

static void release_files(struct call *call, hid_t id, struct effect_state *state)
{
    const int64_t status = call->status;

    (void)id;
    for (size_t i = 0; i < state->held_count; i++) {
        call_work(call);
        settle_if_file_closes(call, state->held_files[i]);
        CALL_FORWARD(call, call->library->next.Idec_ref(state->held_files[i]));
        lookup_forget_if_closed(call, state->held_files[i]);
    }
    if (call->status >= 0)
        call->status = status;
    free(state->held_files);
}

const struct effect effect_destroys_references = {ACTIVITIES, hold_files, release_files};

bool effects_before_mount(struct call *call, hid_t outer, hid_t inner)
{
    if (call->registry->journalled_files == 0)
        return true;
    settle(call, lookup_file(call, outer), outer, SETTLE_TOGETHER);
    settle(call, lookup_file(call, inner), inner, SETTLE_TOGETHER);
    return !call->failure.failed;
}

static void stop_deferring(struct call *call, hid_t id)
{
    struct open_file *file = lookup_file(call, id);

    if (!file || !file->file.journal)
        return;
    call_work(call);
    unlinked_objects_release_all(file, id);
    file->mounted = true;
    file_note_change(&file->file);
    for (const struct handle *handle = LIST_FIRST(&file->handles); handle;
         handle = LIST_NEXT(handle, in_file))
        if (handle->dataset)
            open_datasets_choose_path(handle->dataset);
}

void effects_after_mount(struct call *call, hid_t outer, hid_t inner)
{
    if (call->status < 0 || call->registry->journalled_files == 0)
        return;
    stop_deferring(call, outer);
    stop_deferring(call, inner);
}
