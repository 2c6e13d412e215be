#include "interpose/flush/settle.h"

#include "aggregation/deferred/joint_transfer.h"
#include "aggregation/deferred/transaction.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/registry/lookup.h"
#include "support/text.h"

static struct tally *tally_of(struct file *file, const char *path)
{
    return &open_files_entry((struct open_file *)file, path)->tally;
}

static void dataset_failed(struct file *file, const char *path, const struct failure *failure)
{
    call_print_failure(file, *path ? text_word(path).text : NULL, failure);
}

const struct commit_listener settle_listener = {.tally_of = tally_of, .failed = dataset_failed};

/*
 * Unlike H5Dflush, this query flushes the chunk cache and nothing else. Its failure must fail the call: if
 * HDF5 then stores the chunk at a second try, it leaves the old address in the index.
 */
static bool flush_chunk_cache(struct call *call, struct open_dataset *open)
{
    static const uint64_t origin[MAX_DIMENSIONS];
    const herr_t status =
        h5.Dget_chunk_info_by_coord(open->dataset.id, origin, &(unsigned){0}, &(uint64_t){0}, &(uint64_t){0});

    open_datasets_flushed(open);
    return real_hdf5_check(status, "storing a dataset's cached chunks", &call->failure);
}

static hid_t file_identifier(hid_t id)
{
    const hid_t file_id = h5.Iget_file_id(id);

    real_hdf5_release(file_id);
    return file_id;
}

/*
 * HDF5 flushes only the datasets that were opened through the same H5Fopen. Another is flushed too if,
 * without us, no cache might have held its values.
 */
static void flush_for_file(struct call *call, struct open_dataset *open, hid_t file_id)
{
    if (file_identifier(open->dataset.id) == file_id)
        flush_chunk_cache(call, open);
    else if (open->hdf5_cache_bytes > 0 || open->dataset.has_added_pipeline)
        open->file->has_lost_chunks |= !flush_chunk_cache(call, open);
}

static void flush_chunk_caches(struct call *call, struct open_file *file, hid_t location)
{
    if (LIST_EMPTY(&file->unflushed))
        return;
    call_work(call);
    const hid_t file_id = h5.Iget_file_id(location);

    for (struct open_dataset *open = LIST_FIRST(&file->unflushed), *next; open; open = next) {
        call_attach(call, file, open);
        next = open_datasets_hold(LIST_NEXT(open, among_unflushed));
        if (handles_revive(call->registry, open))
            flush_for_file(call, open, file_id);

        /* A driver's callback may have closed it. */
        struct open_dataset *held = next;
        next = next && next->is_unflushed ? next : NULL;
        open_datasets_release(held);
    }
    real_hdf5_release(file_id);
    call_attach(call, file, NULL);
}

static bool commit(struct call *call, struct open_file *file, hid_t location, bool program_flushes)
{
    struct failure failure = {0};

    file->file.journal->program_flushes = program_flushes;
    deferred_commit(&file->file, location, &settle_listener, &failure);
    file->file.journal->program_flushes = false;
    if (failure.failed && !call->failure.failed)
        call->failure = failure;
    return !failure.failed;
}

static bool commit_if_all_come(struct call *call, struct open_file *file, hid_t location,
                               const struct dataset *dataset)
{
    struct failure failure = {0};
    bool pending = false;

    if (file->file.team.size == 1)
        return commit(call, file, location, false);
    if (deferred_is_pending(&file->file, dataset ? dataset->address : 0, &pending, &failure) &&
        (!pending || joint_transfer_meet_to_commit(&file->file, location, &settle_listener)))
        return true;
    failure_record(&failure,
                   "%s cannot see deferred writes that are pending; call H5Fflush on all ranks first",
                   call->function);
    call_fail(call, &file->file, dataset ? dataset->label : NULL, &failure);
    return false;
}

static bool settle_journals(struct call *call, struct open_file *file, hid_t location,
                            enum settle_scope scope)
{
    if (scope == SETTLE_DATASET || scope == SETTLE_FILE)
        return file->mounted || commit_if_all_come(call, file, location,
                                                   scope == SETTLE_DATASET ? &call->dataset->dataset : NULL);
    const bool committed = commit(call, file, location, scope != SETTLE_TOGETHER);

    if (scope == SETTLE_FOR_CLOSE)
        transaction_begin(&file->file);

    /* Writes that stay pending may be tried again, so their datasets have to stay too. */
    if (committed && scope == SETTLE_FOR_CLOSE)
        unlinked_objects_release_all(file, location);
    else if (committed)
        unlinked_objects_release_closed(call, file, location);
    return !call->failure.failed;
}

bool settle(struct call *call, struct open_file *file, hid_t location, enum settle_scope scope)
{
    if (file && file->file.journal) {
        call_work(call);
        return settle_journals(call, file, location, scope);
    }

    /* HDF5's queries take a dataset whose only chunk is still cached for empty. Its own cache may be too
     * small for that. */
    if (scope == SETTLE_DATASET && call->dataset->hdf5_cache_bytes > 0 && call->dataset->is_unflushed &&
        call->dataset->dataset.max_bytes <= call->dataset->dataset.grid.chunk_bytes) {
        call_work(call);
        flush_chunk_cache(call, call->dataset);
    } else if (file && scope == SETTLE_FOR_FLUSH) {
        flush_chunk_caches(call, file, location);
    }
    return true;
}

static bool may_close_any(hid_t id)
{
    for (const struct open_file *file = open_files_after(NULL); file; file = open_files_after(file))
        if (file->file.journal && (file->id == id || h5.Iis_valid(file->id) <= 0))
            return true;
    return false;
}

/* `file_id` is our own reference to the file of `id`, and may be `id` itself. */
static bool release_closes(const struct open_file *file, hid_t id, hid_t file_id)
{
    const ssize_t objects = h5.Fget_obj_count(file_id, H5F_OBJ_ALL) - 1;

    if (id == file_id)
        return objects == 0 || file->closes_its_objects;
    return objects == 1 && h5.Iget_ref(file_id) == 1;
}

/* HDF5 flushes a file, on all ranks, when one of several identifiers from H5Freopen() goes. */
void settle_if_file_closes(struct call *call, hid_t id)
{
    if (call->registry->journalled_files == 0 || (!may_close_any(id) && h5.Iget_type(id) != H5I_FILE))
        return;
    call_work(call);
    struct open_file *file = h5.Iget_ref(id) == 1 ? lookup_file(call, id) : NULL;

    if (!file || !file->file.journal)
        return;
    const hid_t file_id = h5.Iget_file_id(id);
    if (h5.Fget_obj_count(file_id, H5F_OBJ_FILE) != 1) {
        if (id == file_id)
            settle(call, file, file_id, SETTLE_TOGETHER);
    } else if (release_closes(file, id, file_id)) {
        settle(call, file, file_id, SETTLE_FOR_CLOSE);
    }
    real_hdf5_release(file_id);
}

void settle_checkpoint(struct open_file *file, hid_t location)
{
    transaction_checkpoint(&file->file, location, NULL, &(struct failure){0});
}
