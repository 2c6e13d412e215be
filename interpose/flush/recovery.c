#include "interpose/flush/recovery.h"

#include "aggregation/deferred/inheritance.h"
#include "aggregation/deferred/journal/journal_promise.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/flush/flush_points.h"
#include "interpose/registry/tracking.h"
#include "support/log.h"
#include "support/text.h"

#include <errno.h>
#include <string.h>

struct recovery {
    struct library *library;
    const char *name;
    bool may_write;
    bool (*start)(void); /* NULL for an opening */
    bool incomplete;
    struct failure blocked;
};

static bool can_apply(const struct recovery *recovery, struct failure *failure)
{
    int initialized = false;
    int finalized = true;

    if (!recovery->may_write)
        return FAILURE(failure, "this opening is read-only");
    if (!recovery->start && environment_is_disabled())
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
    call_begin(&call, "H5Fopen");
    const hid_t access = h5.Pcreate(*h5.file_access);
    h5.Pset_fapl_mpio(access, mpi.comm_self, mpi.info_null);
    h5.Pset(access, "clear_status_flags", &(bool){true}); /* the killed job has left it marked as open */
    const hid_t id = h5.Fopen(recovery->name, ACCESS_READ_WRITE, access);
    struct open_file *file = real_hdf5_check(id, "opening the file", failure)
                                 ? tracking_adopt(id, recovery->name, access, journal)
                                 : NULL;

    if (file) {
        flush_points_commit_last(&call, file, id);
    } else {
        failure_record(failure, "the file is left to HDF5");
        journal_free(journal);
    }
    if (call.failure.failed)
        *failure = call.failure;
    if (id >= 0)
        real_hdf5_check(h5.Idec_ref(id), "closing the file", failure);
    real_hdf5_release(access);
    call_end(&call);
}

static bool may_pass(const struct failure *failure)
{
    return failure_is(failure, FAILURE_NO_SPACE) || failure_is(failure, FAILURE_NO_MEMORY);
}

/* For journals that have been tried in vain, or that it is no use to try. */
static void give_up(struct recovery *recovery, const struct journal_folder *folder,
                    const struct failure *failure)
{
    struct journal *journal;

    recovery->incomplete = true;
    log_warning(
        "%s is incomplete, and the writes in %s cannot be applied: %s; remove that folder to give them up",
        text_word(recovery->name).text, text_word(folder->path).text, failure->cause);
    if (!recovery->may_write || recovery->start)
        return;
    if (may_pass(failure)) {
        failure_record(&recovery->blocked, "recovering what an earlier job wrote: %s", failure->cause);
        return;
    }
    if (inheritance_examine(&journal, folder, recovery->name, &tracking_engine, true, &(struct failure){0}) !=
            INHERITANCE_IN_USE &&
        journal)
        inheritance_disown(journal);
    if (journal)
        journal_free(journal);
}

/* Takes over the journal. */
static void recover(struct recovery *recovery, struct journal *journal, bool due, struct failure *failure)
{
    const struct journal_totals totals = journal_scan_totals(journal);
    struct failure obstacle = {0};

    if (!can_apply(recovery, &obstacle)) {
        recovery->incomplete |= due;
        if (due)
            log_warning(
                "%s is incomplete: a job has left writes in %s, and %s; run h5sluice-recover on the file "
                "before anything writes to it",
                text_word(recovery->name).text, text_word(journal->folder.path).text, obstacle.cause);
        journal_free(journal);
        return;
    }
    if (totals.torn)
        log_warning("a journal of %s ends in a torn record, which is left out",
                    text_word(recovery->name).text);
    if (!inheritance_roll_back(journal, recovery->name, failure)) {
        journal_free(journal);
        return;
    }
    apply(recovery, journal, failure);
    if (due && !failure->failed)
        log_warning("%s has been recovered from the journals of a job that did not close it",
                    text_word(recovery->name).text);
}

static void visit(const struct journal_folder *folder, void *context)
{
    struct recovery *recovery = context;
    struct failure failure = {0};
    struct journal *journal;

    call_lock_engine();
    const enum inheritance found = inheritance_examine(&journal, folder, recovery->name, &tracking_engine,
                                                       recovery->may_write, &failure);
    if (found != INHERITANCE_IN_USE && journal && recovery->may_write && journal_promise_count(journal) > 0)
        log_warning("%s lacks the last writes of a job that ended while it filtered them in the background",
                    text_word(recovery->name).text);
    if (found == INHERITANCE_DUE || found == INHERITANCE_STAINED) {
        recover(recovery, journal, found == INHERITANCE_DUE, &failure);
    } else if (journal) {
        if (found == INHERITANCE_USELESS && recovery->may_write)
            inheritance_roll_back(journal, recovery->name, &(struct failure){0});
        journal_free(journal);
    }

    if (found == INHERITANCE_EMPTY && recovery->may_write) {
        journal_folder_remove(folder);
    } else if (found == INHERITANCE_IN_USE && recovery->start) {
        recovery->incomplete = true;
        log_warning("%s is still open in a running job", text_word(recovery->name).text);
    } else if (failure.failed && found != INHERITANCE_EMPTY) {
        give_up(recovery, folder, &failure);
    }
    call_unlock_engine();
}

static void run(struct recovery *recovery)
{
    if (journal_folder_visit(recovery->name, visit, recovery))
        return;
    recovery->incomplete = true;
    log_warning("%s may be incomplete: the folder of journals beside it is another user's, or not private",
                text_word(recovery->name).text);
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
    call_lock_engine();
    const bool served =
        table->Pget_fapl_mpio(access_list, NULL, NULL) >= 0 && library_serve(library, &(struct failure){0});
    call_unlock_engine();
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
    struct call call;

    if (!name || call_is_nested())
        return true;
    struct team team = team_of(library, access_list);
    if (team.rank == 0)
        run(&recovery);
    const bool may_open =
        !recovery.may_write || team_agree(&team, &recovery.blocked) || !library_is_served(library);
    team_disband(&team);
    errno = saved_errno;
    if (may_open)
        return true;

    call_begin(&call, "H5Fopen");
    call.failure = recovery.blocked;
    return call_finish(&call) >= 0;
}

bool recovery_on_request(const char *name, bool (*start)(void))
{
    struct recovery recovery = {CALLERS_LIBRARY(), name, true, .start = start};

    environment_start();
    run(&recovery);
    return !recovery.incomplete;
}
