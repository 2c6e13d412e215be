#include "interpose/tracking.h"

#include "aggregation/deferred.h"
#include "aggregation/engine.h"
#include "aggregation/storage.h"
#include "interpose/environment.h"
#include "interpose/handles.h"
#include "interpose/shutdown.h"
#include "support/log.h"
#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

_Thread_local unsigned tracking_mpi_opens;

static bool can_serve(struct library *library)
{
    int saved_errno = errno;
    struct failure failure = {0};

    call_lock_engine();
    if (!library->refused && !library_serve(library, &failure)) {
        library->refused = true;
        if (log_rank() == 0 && !environment_is_disabled())
            log_warning("%s; every call goes to HDF5 unchanged", failure.cause);
    }
    call_unlock_engine();
    errno = saved_errno;
    return !library->refused;
}

/* Such a file is listed only so that the route log can say why. */
static void list_refused(MPI_File *handle, const char *refusal)
{
    struct open_file *file = calloc(1, sizeof *file);

    if (!file)
        return;
    file->file.handle = handle;
    file->refusal = refusal;
    files_add(file);
}

static void take_rank_0s(const struct team *team, struct settings *settings)
{
    struct settings own = *settings;

    team_broadcast(team, 0, settings, sizeof *settings);
    settings->threads = own.threads;
    settings->debug = own.debug;
    memcpy(settings->log_path, own.log_path, sizeof own.log_path);
}

static void warn(const struct file *file, const char *name, const char *outcome,
                 const struct failure *failure)
{
    if (file->team.rank == 0)
        log_warning("%s %s: rank %d: %s", text_word(name).text, outcome, failure->rank, failure->cause);
}

/* Collective. A copy of `draft` on every rank, or on none. */
static struct open_file *create(const struct file *draft, const char *name)
{
    struct failure failure = {0};
    struct open_file *file = failure_calloc(&failure, 1, sizeof *file);
    char *kept_name = failure_calloc(&failure, strlen(name) + 1, 1);

    if (!storage_is_intercepted(draft))
        failure_record(&failure, "HDF5's calls to MPI_File_write_at do not reach h5sluice");
    if (!team_agree(&draft->team, &failure) || !file || !kept_name) {
        warn(draft, name, "is left to HDF5", &failure);
        free(kept_name);
        free(file);
        return NULL;
    }
    file->file = *draft;
    file->file.name = memcpy(kept_name, name, strlen(name) + 1);
    return file;
}

static uint64_t find_circle(const struct team *team)
{
    static uint64_t circles;

    for (const struct open_file *other = files_after(NULL); other; other = files_after(other)) {
        int likeness = MPI_UNEQUAL;
        mpi.Comm_compare(team->comm, other->file.team.comm, &likeness);
        if (likeness != MPI_UNEQUAL)
            return other->file.circle;
    }
    return ++circles;
}

static void start(struct open_file *file, hid_t id, hid_t access_list)
{
    const struct settings *settings = &file->file.settings;
    H5F_close_degree_t degree = H5F_CLOSE_DEFAULT;
    struct failure failure = {0};

    file->id = id;
    file->file.circle = find_circle(&file->file.team);
    h5.Pget_all_coll_metadata_ops(access_list, &file->collective_metadata_reads);
    h5.Pget_fclose_degree(access_list, &degree);
    file->closes_its_objects = degree == H5F_CLOSE_STRONG;

    file_start(&file->file, access_list);
    if (!deferred_start(&file->file, settings->defer || settings->compress.codec != COMPRESS_NONE, &failure))
        warn(&file->file, file->file.name, "takes no deferred writes", &failure);
    if (file->file.journal)
        shutdown_watch();
    if (settings->report.wanted)
        file->report = report_create();
    files_add(file);
}

/* The other drivers that use MPI-IO, such as subfiling, have no communicator to give here. */
static bool form_team(struct team *team, hid_t access_list)
{
    MPI_Comm comm;

    if (h5.Pget_fapl_mpio(access_list, &comm, NULL) < 0)
        return false;
    bool formed = team_form(team, comm);
    mpi.Comm_free(&comm);
    return formed;
}

static void track(hid_t id, const char *name, hid_t access_list, bool is_new)
{
    struct file draft = {.fd = -1};
    unsigned intent = 0;
    int world_rank = 0;

    mpi.Comm_rank(mpi.comm_world, &world_rank);
    log_set_rank(world_rank);
    environment_read(&draft.settings, world_rank == 0);

    if (!real_hdf5_is_native(id) || h5.Fget_intent(id, &intent) < 0 ||
        h5.Pget_fapl_mpio(access_list, NULL, NULL) < 0 ||
        h5.Fget_vfd_handle(id, H5P_DEFAULT, (void **)&draft.handle) < 0)
        return;
    if (!(intent & ACCESS_READ_WRITE)) {
        list_refused(draft.handle, "read-only");
        return;
    }
    if (!form_team(&draft.team, access_list))
        return;

    /* In a job with I/O servers, the world's rank 0 may never open a file. */
    if (draft.team.rank == 0 && draft.team.size > 1 && world_rank != 0)
        environment_read(&draft.settings, true);
    take_rank_0s(&draft.team, &draft.settings);
    struct open_file *file = draft.settings.disable ? NULL : create(&draft, name);
    if (file) {
        file->may_hold_filtered = !is_new;
        start(file, id, access_list);
        return;
    }
    list_refused(draft.handle, draft.settings.disable ? "disabled" : "unsupported-library");
    team_disband(&draft.team);
}

void tracking_start(struct library *library, hid_t id, const char *name, hid_t access_list, bool is_new)
{
    struct call call;

    if (!can_serve(library))
        return;
    call_begin(&call, "H5Fopen");
    call_lock(&call);
    track(id, name, access_list, is_new);
    call_end(&call);
}

void tracking_stop(struct open_file *file)
{
    int saved_errno = errno;

    call_lock_engine();
    files_remove(file);
    if (!file->refusal) {
        handles_drop_file(file);
        deferred_stop(&file->file);
        if (file->file.settings.report.wanted)
            report_finish(file->report, &file->file.team, file->file.name, &file->file.settings);
        file_stop(&file->file);
        team_disband(&file->file.team);
        if (files_tracked == 0)
            engine_release_memory();
    }
    call_unlock_engine();

    free(file->pins);
    free(file->file.name);
    free(file);
    errno = saved_errno;
}
