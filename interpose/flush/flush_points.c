#include "interpose/flush/flush_points.h"

#include "aggregation/deferred/joint_transfer.h"
#include "aggregation/deferred/transaction.h"
#include "interpose/flush/unlinked_objects.h"
#include "support/numbers.h"
#include "support/text.h"

static struct tally *tally_of(struct file *file, const char *path)
{
    return &open_files_entry((struct open_file *)file, path)->tally;
}

static void dataset_failed(struct file *file, const char *path, const struct failure *failure)
{
    call_print_failure(file, *path ? text_word(path).text : NULL, failure);
}

const struct commit_listener flush_points_listener = {.tally_of = tally_of, .failed = dataset_failed};

static bool commit(struct call *call, struct open_file *file, hid_t location)
{
    struct failure failure = {0};

    if (!file->file.journal || deferred_commit(&file->file, location, &flush_points_listener, &failure))
        return true;
    if (!call->failure.failed)
        call->failure = failure;
    return false;
}

bool flush_points_commit(struct call *call, struct open_file *file, hid_t location)
{
    if (!commit(call, file, location))
        return false;
    unlinked_objects_release_closed(call, file, location);
    return !call->failure.failed;
}

static void note_program_flush(const struct open_file *file, bool flushes)
{
    if (file->file.journal)
        file->file.journal->program_flushes = flushes;
}

void flush_points_before_flush(struct call *call, struct open_file *file, hid_t location)
{
    note_program_flush(file, true);
    flush_points_commit(call, file, location);
    note_program_flush(file, false);
}

bool flush_points_gather(struct open_file *file, hid_t location, bool wish)
{
    return deferred_meet_all(&file->file, location, wish, &flush_points_listener);
}

void flush_points_checkpoint(struct open_file *file, hid_t location)
{
    if (file->file.journal)
        transaction_checkpoint(&file->file, location, NULL, &(struct failure){0});
}

bool flush_points_require(struct call *call, struct open_file *file, hid_t location, uint64_t address,
                          const char *label)
{
    struct failure failure = {0};
    bool pending = false;

    if (file->file.team.size == 1)
        return commit(call, file, location);
    if (deferred_is_pending(&file->file, address, &pending, &failure) &&
        (!pending || joint_transfer_meet_to_commit(&file->file, location, &flush_points_listener)))
        return true;
    failure_record(&failure,
                   "%s cannot see deferred writes that are pending; call H5Fflush on all ranks first",
                   call->function);
    call_fail(call, &file->file, label, &failure);
    return false;
}

void flush_points_commit_last(struct call *call, struct open_file *file, hid_t location)
{
    note_program_flush(file, true);
    const bool committed = commit(call, file, location);
    note_program_flush(file, false);
    if (file->file.journal)
        transaction_begin(&file->file);

    /* Writes that stay pending may be tried again, so their datasets have to stay too. */
    if (committed)
        unlinked_objects_release_all(file, location);
}

bool flush_points_may_be_due(hid_t id)
{
    if (open_files_journalled == 0)
        return false;
    for (const struct open_file *file = open_files_after(NULL); file; file = open_files_after(file))
        if (file->file.journal && (file->id == id || h5.Iis_valid(file->id) <= 0))
            return true;
    return false;
}

/* `file_id` is our own reference to the file of `id`, and may be `id` itself. */
static bool release_closes(const struct open_file *file, hid_t id, hid_t file_id)
{
    if (h5.Fget_obj_count(file_id, H5F_OBJ_FILE) != 1)
        return false;
    ssize_t objects = h5.Fget_obj_count(file_id, H5F_OBJ_ALL) - 1;
    if (id == file_id)
        return objects == 0 || file->closes_its_objects;
    return objects == 1 && h5.Iget_ref(file_id) == 1;
}

void flush_points_before_release(struct call *call, hid_t id)
{
    struct open_file *file = call_file(call, id);

    if (!file || !file->file.journal)
        return;
    hid_t file_id = h5.Iget_file_id(id);
    if (release_closes(file, id, file_id))
        flush_points_commit_last(call, file, file_id);
    real_hdf5_release(file_id);
}
