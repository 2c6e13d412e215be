#include "interpose/policy/file_opening.h"

#include "interpose/binding/environment.h"
#include "interpose/flush/recovery.h"
#include "interpose/flush/shutdown.h"
#include "interpose/policy/access_list.h"
#include "interpose/registry/lookup.h"
#include "interpose/registry/mpi_files.h"
#include "interpose/registry/rulings.h"
#include "interpose/registry/serial_files.h"
#include "support/clock.h"

bool file_opening_begin(struct file_opening *opening)
{
    environment_start();
    opening->start = clock_nanoseconds();
    if (opening->asked_list != H5P_DEFAULT && library_work_depth == 0 && !opening->library->refused)
        absent_ranks_watch(&opening->watch, library_table(opening->library), opening->asked_list,
                           opening->name);
    if (!opening->is_new &&
        !recovery_before_opening(opening->library, opening->name, opening->flags, opening->asked_list)) {
        absent_ranks_end_watch(&opening->watch);
        return false;
    }
    opening->mpi_files_opened = mpi_files_opened;
    opening->access_list = access_list_amend(opening->library, opening->name, opening->asked_list);
    return true;
}

static void track(const struct file_opening *opening, hid_t id, bool uses_mpi)
{
    struct call call;

    call_begin_anyway(&call, opening->library, "H5Fopen", ACTIVITY_OPEN);
    call_subject()->start = opening->start;
    call_work(&call);
    struct open_file *file =
        uses_mpi ? mpi_files_start(id, opening->name, opening->access_list, opening->is_new, NULL) : NULL;
    if (file)
        h5.Pget_all_coll_metadata_ops(opening->asked_list, &file->opens_together);
    if (file && !opening->is_new && file->file.rules && ruling_depends_on_path(file->file.rules))
        rulings_settle_all(file, id, "/");
    if (file || !uses_mpi)
        lookup_new_file(&call, id);
    shutdown_watch(&call);
    call_end(&call);
}

hid_t file_opening_finish(struct file_opening *opening, hid_t id)
{
    const bool uses_mpi = mpi_files_opened != opening->mpi_files_opened;

    if (id >= 0 && library_work_depth == 0 &&
        (uses_mpi ? mpi_files_are_supported(opening->library)
                  : serial_files_are_wanted(opening->library, id)))
        track(opening, id, uses_mpi);
    if (opening->access_list != opening->asked_list) {
        const hid_t errors = error_stack_set_aside(id);
        real_hdf5_release(opening->access_list);
        error_stack_put_back(errors);
    }
    absent_ranks_end_watch(&opening->watch);
    return id;
}
