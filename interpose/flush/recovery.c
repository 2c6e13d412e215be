#include "interpose/flush/recovery.h"

#include "aggregation/deferred/abandoned.h"
#include "aggregation/deferred/journal/journal_promise.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/flush/settle.h"
#include "interpose/registry/mpi_files.h"
#include "support/log.h"
#include "support/path.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct recovery {
    struct library *library;
    const char *name;
    bool may_write;
    bool (*start)(void); /* NULL for an opening */
    bool incomplete;
    struct failure blocked;
};

/* Recovery comes before the opening has read its settings. */
static bool is_disabled_now(void)
{
    struct settings settings;

    environment_read(&settings, false);
    return settings.disable;
}

static bool can_apply(const struct recovery *recovery, struct failure *failure)
{
    int initialized = false;
    int finalized = true;

    if (!recovery->may_write)
        return FAILURE(failure, "this opening is read-only");
    if (!recovery->start && is_disabled_now())
        return FAILURE(failure, "H5SLUICE_DISABLE is set");
    if ((!recovery->start || recovery->start()) && library_serve(recovery->library, failure)) {
        mpi.Initialized(&initialized);
        mpi.Finalized(&finalized);
    }
    return (initialized && !finalized) || FAILURE(failure, "MPI is not running");
}

/* Takes over the journal. The closing removes its folder, if all has been applied. */
static void apply(const struct recovery *recovery, struct journal *journal, struct failure *failure)
{
    struct call call;

    lent_filters_offer(recovery->library, H5Z_FILTER_ALL);
    call_begin_anyway(&call, recovery->library, "H5Fopen", ACTIVITIES);
    call_work(&call);
    const hid_t access = h5.Pcreate(*h5.file_access);
    h5.Pset_fapl_mpio(access, mpi.comm_self, mpi.info_null);
    h5.Pset(access, "clear_status_flags", &(bool){true}); /* the killed job has left it marked as open */
    const hid_t id = h5.Fopen(recovery->name, ACCESS_READ_WRITE, access);
    struct open_file *file = real_hdf5_check(id, "opening the file", failure)
                                 ? mpi_files_start(id, recovery->name, access, false, journal)
                                 : NULL;

    if (file && file->file.journal) {
        settle(&call, file, id, SETTLE_FOR_CLOSE);
    } else {
        failure_record(failure, "the file is left to HDF5");
        journal_free(journal);
    }
    if (call.failure.failed)
        *failure = call.failure;
    call.failure.failed = false;
    if (id >= 0)
        real_hdf5_check(h5.Idec_ref(id), "closing the file", failure);
    real_hdf5_release(access);
    call_end(&call);
}

/* If HDF5 closes the file without us, it cuts off the byte by which the journals know it. */
static void apply_or_keep_fit(const struct recovery *recovery, struct journal *journal,
                              struct failure *failure)
{
    struct stat before, after;
    char path[PATH_MAX];

    if (!path_resolve(recovery->name, path) || stat(path, &before) != 0) {
        failure_record_errno(failure, errno, "opening the file");
        journal_free(journal);
        return;
    }
    apply(recovery, journal, failure);
    if (failure->failed && stat(path, &after) == 0 && after.st_size < before.st_size &&
        truncate(path, before.st_size) != 0)
        log_warning("the journals of %s no longer fit it", text_word(recovery->name).text);
}

static const char *cure_for(const struct failure *failure)
{
    if (failure->kind == FAILURE_NO_SPACE)
        return "make room, and run h5sluice-recover on the file";
    if (failure->kind == FAILURE_NO_MEMORY)
        return "free some memory, and run h5sluice-recover on the file";
    if (failure->kind == FAILURE_UNSUPPORTED)
        return "open the file for writing under the h5sluice of the job that wrote them";
    return "remove that cause, and run h5sluice-recover on the file; or if the job had a newer HDF5, open "
           "the file for writing, under h5sluice, in an MPI program that has that HDF5";
}

/* A writable opening would end sound journals, so it fails. */
static void block(struct recovery *recovery, const struct failure *failure)
{
    recovery->incomplete = true;
    if (!is_disabled_now())
        failure_record_as(&recovery->blocked, failure->kind, "recovering what an earlier job wrote: %s",
                          failure->cause);
}

/* Only proof ends journals: that they are damaged, or that the file has changed since. */
static void report_failure(struct recovery *recovery, const struct journal_folder *folder,
                           const struct failure *failure)
{
    const struct text_word name = text_word(recovery->name), path = text_word(folder->path);

    if (failure->kind != FAILURE_DAMAGED) {
        log_warning("%s is incomplete, and the writes in %s cannot be applied yet: %s; they are kept: %s",
                    name.text, path.text, failure->cause, cure_for(failure));
        block(recovery, failure);
        return;
    }
    recovery->incomplete = true;
    log_warning(
        "%s is incomplete, and the writes in %s cannot be applied: %s; remove that folder to give them up",
        name.text, path.text, failure->cause);
    if (recovery->may_write && !recovery->start)
        abandoned_invalidate(folder, &registry_of(recovery->library)->engine);
}

/* Takes over the journal. */
static void recover(struct recovery *recovery, struct journal *journal, bool pending, struct failure *failure)
{
    const struct text_word name = text_word(recovery->name);
    struct failure obstacle = {0};

    if (!can_apply(recovery, &obstacle)) {
        recovery->incomplete |= pending;
        if (pending)
            log_warning(
                "%s is incomplete: a job has left writes in %s, and %s; run h5sluice-recover on the file "
                "before anything writes to it",
                name.text, text_word(journal->folder.path).text, obstacle.cause);
        journal_free(journal);
        return;
    }
    if (journal_scan_totals(journal).torn)
        log_warning("a journal of %s ends in a torn record, which is left out", name.text);
    if (abandoned_roll_back(journal, recovery->name, failure))
        apply_or_keep_fit(recovery, journal, failure);
    else
        journal_free(journal);
    if (pending && !failure->failed)
        log_warning("%s has been recovered from the journals of a job that did not close it", name.text);
}

/* Damage elsewhere leaves the undo log of use. While that cannot be applied, nothing is given up. */
static void salvage(const struct recovery *recovery, struct journal *journal, struct failure *failure)
{
    struct failure own = {0};

    if (!abandoned_roll_back(journal, recovery->name, &own) && own.kind != FAILURE_DAMAGED)
        *failure = own;
}

static void visit(const struct journal_folder *folder, void *context)
{
    struct recovery *recovery = context;
    struct failure failure = {0};
    struct journal *journal;

    registry_lock(registry_of(recovery->library));
    const enum abandoned_verdict found =
        abandoned_examine(&journal, folder, recovery->name, &registry_of(recovery->library)->engine,
                          recovery->may_write, &failure);
    if (found != ABANDONED_IN_USE && recovery->may_write && journal_promise_count(folder) > 0)
        log_warning("%s lacks the last writes of a job that ended while it filtered them in the background",
                    text_word(recovery->name).text);
    if (found == ABANDONED_UNUSABLE && recovery->may_write && failure.kind == FAILURE_DAMAGED)
        salvage(recovery, journal, &failure);
    if (found == ABANDONED_PENDING || found == ABANDONED_UNCLOSED)
        recover(recovery, journal, found == ABANDONED_PENDING, &failure);
    else
        journal_free(journal);

    if (found == ABANDONED_EMPTY && recovery->may_write) {
        journal_folder_remove(folder);
    } else if (found == ABANDONED_IN_USE && recovery->start) {
        recovery->incomplete = true;
        log_warning("%s is still open in a running job", text_word(recovery->name).text);
    } else if (failure.failed && found != ABANDONED_EMPTY) {
        report_failure(recovery, folder, &failure);
    }
    registry_unlock(registry_of(recovery->library));
}

static void run(struct recovery *recovery)
{
    struct failure failure = {0};

    if (!journal_folder_visit(recovery->name, visit, recovery, &failure)) {
        recovery->incomplete = true;
        log_warning(
            "%s may be incomplete: the folder of journals beside it is another user's, or not private",
            text_word(recovery->name).text);
    }
    if (failure.failed) {
        log_warning("%s may be incomplete: %s", text_word(recovery->name).text, failure.cause);
        block(recovery, &failure);
    }
}

/* Collective if the list is for MPI-IO. Otherwise the team is this process alone. */
static struct team team_of(struct library *library, hid_t access_list)
{
    const struct real_hdf5 *table =
        access_list == H5P_DEFAULT || library->refused ? NULL : library_table(library);
    struct team team = {.size = 1};
    struct hush hush;

    if (!table || !table->Pget_fapl_mpio)
        return team;
    error_stack_hush(&hush, table);
    registry_lock(registry_of(library));
    const bool served =
        table->Pget_fapl_mpio(access_list, NULL, NULL) >= 0 && library_serve(library, &(struct failure){0});
    registry_unlock(registry_of(library));
    if (served && h5.Pget_fapl_mpio(access_list, &team.comm, NULL) >= 0) {
        mpi.Comm_rank(team.comm, &team.rank);
        mpi.Comm_size(team.comm, &team.size);
    }
    error_stack_restore(&hush);
    return team;
}

bool recovery_before_opening(struct library *library, const char *name, unsigned flags, hid_t access_list)
{
    struct recovery recovery = {library, name, .may_write = flags & ACCESS_READ_WRITE};
    const int saved_errno = errno;
    char message[FAILURE_CAUSE_BYTES + sizeof "h5sluice: "];
    struct hush hush;

    if (!name || library_work_depth > 0)
        return true;
    struct team team = team_of(library, access_list);
    if (team.rank == 0)
        run(&recovery);
    const bool is_blocked = recovery.may_write && !team_agree(&team, &recovery.blocked);
    const struct real_hdf5 *table = is_blocked ? library_table(library) : NULL;
    team_disband(&team);
    errno = saved_errno;
    if (!table)
        return true;

    snprintf(message, sizeof message, "h5sluice: %s", recovery.blocked.cause);
    error_stack_hush(&hush, table);
    error_stack_restore(&hush);
    error_stack_raise(&hush, "H5Fopen", *table->error_write, message);
    return false;
}

bool recovery_on_request(const char *name, bool (*start)(void))
{
    struct recovery recovery = {CALLERS_LIBRARY(), name, true, .start = start};

    environment_start();
    run(&recovery);
    return !recovery.incomplete;
}
