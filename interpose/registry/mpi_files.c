#include "interpose/registry/mpi_files.h"

#include "aggregation/deferred/abandoned.h"
#include "aggregation/deferred/deferred.h"
#include "aggregation/read/file_reads.h"
#include "aggregation/store/mpio/mpio_store.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/rules_source.h"
#include "interpose/registry/handles.h"
#include "support/loader.h"
#include "support/log.h"
#include "support/mpi/absent_ranks.h"
#include "support/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

_Thread_local unsigned mpi_files_opened;

bool mpi_files_are_supported(struct library *library)
{
    int saved_errno = errno;
    struct failure failure = {0};

    registry_lock(registry_of(library));
    if (!library->refused && !library_serve(library, &failure)) {
        library->refused = true;
        report_note_no_gain(library_table(library) ? NO_GAIN_MPI : NO_GAIN_HDF5, failure.cause);
        if (log_rank() == 0 && !environment_is_disabled())
            log_notice("%s; every call goes to HDF5 unchanged", failure.cause);
    }
    registry_unlock(registry_of(library));
    errno = saved_errno;
    return !library->refused;
}

/* Such a file is listed only so that the route log can say why. */
static void list_refused(MPI_File *handle, const char *refusal)
{
    struct open_file *file = calloc(1, sizeof *file);

    if (!file)
        return;
    file->mpi_handle = handle;
    file->library = library_served();
    file->refusal = refusal;
    file->references = 1;
    open_files_add(file);
}

static void warn(const struct file *file, const char *name, const char *outcome,
                 const struct failure *failure)
{
    if (file->team.rank == 0)
        log_warning("%s %s: rank %d: %s", text_word(name).text, outcome, failure->rank, failure->cause);
}

/* Collective. A copy of `draft` on every rank, with a store, or on none. */
static struct open_file *create(struct open_file *draft, const char *name, hid_t access_list,
                                struct failure *failure)
{
    struct open_file *file = failure_calloc(failure, 1, sizeof *file);

    draft->file.name = failure_calloc(failure, strlen(name) + 1, 1);
    if (draft->file.name)
        memcpy(draft->file.name, name, strlen(name) + 1);
    if (mpio_store_open(&draft->file, draft->mpi_handle, access_list, failure) && file)
        return memcpy(file, draft, sizeof *file);
    warn(&draft->file, name, "is left to HDF5", failure);
    free(draft->file.name);
    free(file);
    return NULL;
}

static void start(struct open_file *file, hid_t id, hid_t access_list, struct journal *abandoned)
{
    const struct settings *settings = &file->file.settings;
    H5F_close_degree_t degree = H5F_CLOSE_DEFAULT;
    struct failure failure = {0};

    file->id = id;
    h5.Pget_fclose_degree(access_list, &degree);
    file->closes_its_objects = degree == H5F_CLOSE_STRONG;

    h5.Pget_all_coll_metadata_ops(access_list, &file->collective_metadata_reads);
    if (!file->file.read_only && (abandoned || deferred_is_wanted(settings, &file->file.team)) &&
        !deferred_start(&file->file, abandoned, &failure))
        warn(&file->file, file->file.name, "takes no deferred writes", &failure);
    open_files_start(open_files_hold(file), !abandoned);
    open_files_add(file);
}

/* Files that have the same ranks in the same order share a communicator, since MPI may have few to give. */
static bool join_team(struct open_file *draft, hid_t access_list)
{
    static uint64_t rank_sets;
    struct failure failure = {0};
    bool joined = false;
    MPI_Comm comm;

    /* The other drivers that use MPI-IO, such as subfiling, have no communicator to give here. */
    if (h5.Pget_fapl_mpio(access_list, &comm, NULL) < 0)
        return false;
    draft->rank_set = ++rank_sets;
    for (const struct open_file *other = open_files_after(NULL); other && !joined;
         other = open_files_after(other)) {
        int likeness = MPI_UNEQUAL;
        mpi.Comm_compare(comm, other->file.team.comm, &likeness);
        if (likeness != MPI_UNEQUAL)
            draft->rank_set = other->rank_set;
        if ((joined = likeness == MPI_CONGRUENT))
            draft->file.team = other->file.team;
    }
    if (!joined)
        return team_adopt(&draft->file.team, comm, &failure);
    mpi.Comm_free(&comm);
    return true;
}

/* For a team whose file is not, or no longer, among the open ones. */
static void leave_team(struct team *team)
{
    for (const struct open_file *other = open_files_after(NULL); other; other = open_files_after(other))
        if (other->file.team.comm == team->comm)
            return;
    team_disband(team);
}

/* Whatever the killed job routed has to be routed again. */
static void settle_for_recovery(struct settings *settings)
{
    settings->disable = false;
    settings->min_bytes = 0;
    settings->report.wanted = false;
}

static const char *find_refusal(const struct file *file)
{
    if (file->read_only && (file->settings.disable || !file_reads_are_wanted(&file->settings)))
        return "read-only";
    return file->settings.disable ? "disabled" : NULL;
}

struct open_file *mpi_files_start(hid_t id, const char *name, hid_t access_list, bool is_new,
                                  struct journal *abandoned)
{
    struct open_file draft = {.file.engine = &registry_of(library_served())->engine,
                              .library = library_served()};
    struct failure failure = {0};
    unsigned intent = 0;
    int world_rank = 0;

    mpi.Comm_rank(mpi.comm_world, &world_rank);
    log_set_rank(world_rank);
    environment_read(&draft.file.settings, world_rank == 0);

    if (!real_hdf5_is_native(id) || h5.Fget_intent(id, &intent) < 0 ||
        h5.Pget_fapl_mpio(access_list, NULL, NULL) < 0 ||
        h5.Fget_vfd_handle(id, H5P_DEFAULT, (void **)&draft.mpi_handle) < 0)
        return NULL;
    draft.file.read_only = !(intent & ACCESS_READ_WRITE);
    if (!join_team(&draft, access_list))
        return NULL;

    /* In a job with I/O servers, the world's rank 0 may never open a file. */
    if (draft.file.team.rank == 0 && draft.file.team.size > 1 && world_rank != 0)
        environment_read(&draft.file.settings, true);
    environment_share(&draft.file.settings, &draft.file.team, &failure);
    absent_ranks_note_meeting(&draft.file.team);
    if (!abandoned)
        draft.file.rules = rules_source_share(&draft.file.settings, &draft.file.team, name);
    if (abandoned)
        settle_for_recovery(&draft.file.settings);
    else if (is_new && draft.file.team.rank == 0)
        abandoned_discard(name, draft.file.engine);
    const char *refusal = find_refusal(&draft.file);
    struct open_file *file = refusal ? NULL : create(&draft, name, access_list, &failure);
    if (file) {
        file->may_hold_filtered = !is_new && !file->file.read_only;
        start(file, id, access_list, abandoned);
        return file;
    }
    ruling_free_all(draft.file.rules);
    list_refused(draft.mpi_handle, refusal ? refusal : "unsupported-library");
    leave_team(&draft.file.team);
    return NULL;
}

void mpi_files_stop(struct open_file *file)
{
    struct registry *registry = registry_of(file->library);
    const int saved_errno = errno;

    registry_lock(registry);
    open_files_remove(file);
    if (call_subject()->file == file)
        call_charge();
    handles_drop_file(registry, file);
    if (!file->refusal) {
        open_files_stop(file);
        file->file.store->close(&file->file);
        leave_team(&file->file.team);
    }
    open_files_release(file);
    registry_unlock(registry);
    errno = saved_errno;
}

void mpi_files_warn_of_profiler(const struct open_file *file)
{
    static bool asked;
    Dl_info first;

    if (asked || file->file.team.rank != 0)
        return;
    asked = true;
    const struct address_range ours = loader_range(&asked);
    const void *function = loader_find(RTLD_DEFAULT, "MPI_File_write_at");
    if (((uintptr_t)function < ours.start || (uintptr_t)function >= ours.end) && dladdr(function, &first))
        log_warning(
            "%s sees MPI_File_write_at before h5sluice does, and so counts each chunk once more for every "
            "rank; for right counts, put libh5sluice.so first in LD_PRELOAD",
            text_word(first.dli_fname).text);
}
