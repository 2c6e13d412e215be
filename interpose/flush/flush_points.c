#include "interpose/flush/flush_points.h"

#include "aggregation/deferred/deferred.h"
#include "interpose/flush/unlinked_objects.h"
#include "support/text.h"

/* Under the engine's lock: whether the commit in progress has printed a line. */
static bool explained;

static struct tally *tally_of(struct file *file, const char *path)
{
    return &open_files_entry((struct open_file *)file, path)->tally;
}

static void dataset_failed(struct file *file, const char *path, const struct failure *failure)
{
    call_print_failure(file, text_word(path).text, failure);
    explained = true;
}

static bool commit(struct call *call, struct open_file *file, hid_t location)
{
    static const struct commit_listener listener = {.tally_of = tally_of, .failed = dataset_failed};
    struct failure failure = {0};

    explained = false;
    if (!file->file.journal || deferred_commit(&file->file, location, &listener, &failure))
        return true;
    if (!explained)
        call_print_failure(&file->file, NULL, &failure);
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

bool flush_points_require(struct call *call, struct open_file *file, hid_t location, uint64_t address,
                          const char *label)
{
    struct failure failure = {0};
    bool pending = false;

    if (file->file.team.size == 1)
        return commit(call, file, location);
    if (deferred_is_pending(&file->file, address, &pending, &failure) && !pending)
        return true;
    failure_record(&failure,
                   "%s cannot see deferred writes that are pending; call H5Fflush on all ranks first",
                   call->function);
    call_fail(call, &file->file, label, &failure);
    return false;
}

void flush_points_commit_last(struct call *call, struct open_file *file, hid_t location)
{
    /* Writes that stay pending may be tried again, so their datasets have to stay too. */
    if (commit(call, file, location))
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
