#include "interpose/policy/copying.h"

#include "interpose/flush/settle.h"
#include "interpose/policy/hdf5_cache.h"
#include "interpose/registry/rulings.h"

static struct open_file *tracked_mpi_file(hid_t id)
{
    struct open_file *file = open_files_after(NULL) ? open_files_holding(id) : NULL;
    return file && !file->refusal ? file : NULL;
}

/* A copy is collective over the file that it goes to, which says nothing of other ranks. */
bool copying_begin(struct call *call, hid_t from, const char *name, hid_t to, hid_t options)
{
    enum { EXPAND_SOFT_LINKS = 2, EXPAND_REFERENCES = 8 };
    unsigned flags = 0;

    call_work(call);
    if (options != H5P_DEFAULT)
        h5.Pget(options, "copy object", &flags);

    /* Other ranks may have no serial file, and so would not look up the name with this one. */
    hdf5_cache_empty_before_copy(
        call, from,
        flags & (EXPAND_SOFT_LINKS | EXPAND_REFERENCES) || open_files_holding(from) ? NULL : name);
    struct open_file *target = tracked_mpi_file(to), *source = tracked_mpi_file(from);

    if (target)
        target->may_hold_filtered = true;

    /* The copy may take the address of a deleted dataset, and a name can lead into a mounted file. */
    for (struct open_file *file = open_files_after(NULL); file; file = open_files_after(file)) {
        file->file.store->note(&file->file, 0, STORE_CHANGED);
        if (!file->file.read_only)
            file_note_change(&file->file);
    }
    if (!source)
        return target || !call->failure.failed; /* in the first case, other ranks are waiting */
    return settle(call, source, from,
                  target && source->rank_set == target->rank_set ? SETTLE_TOGETHER : SETTLE_FILE);
}

void copying_finish(struct call *call, hid_t to, const char *new_name)
{
    if (call->status < 0 || !open_files_after(NULL))
        return;
    call_work(call);
    struct open_file *target = tracked_mpi_file(to);

    if (target && open_files_can_defer(target)) {
        deferred_meet_all(&target->file, to, false, &settle_listener);
        settle_checkpoint(target, to);
    }
    if (target)
        rulings_settle_all(target, to, new_name);
}
