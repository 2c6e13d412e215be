/* The commit: each rank hands its own journal to the engine, a dataset at a time and a window at a time. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/deferred/journal/journal_release.h"
#include "aggregation/deferred/journal/journal_replay.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_source.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/deferred/redo.h"
#include "aggregation/deferred/transaction.h"
#include "aggregation/write/write.h"
#include "support/clock.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* The ranks agree on maxima, so a minimum travels as its complement. This is no address at all. */
#define NO_ADDRESS UINT64_MAX

/* A commit that gives the journals' space back as it goes does so in at most this many steps, of at least
 * this. */
enum { RELEASE_STEPS = 32 };
#define LEAST_RELEASE_BYTES (128 * KIB)

struct commit {
    struct file *file;
    struct journal *journal;
    hid_t location;
    const struct commit_listener *listener;
    struct journal_state progress; /* for the next checkpoint */
    uint64_t highest_stamp;        /* of all ranks */
    bool has_gap;                  /* a dataset has failed, so the mark can go no further */
    bool found_damage;             /* in the journals of the present dataset */
    bool releases;                 /* the same on every rank */
    uint64_t step_bytes;
    struct journal_release release;
};

/* Collective. Ends every rank's window where the first of them ends. */
static bool align_windows(const struct team *team, struct journal_window *window, struct failure *failure)
{
    uint64_t chunk = ~window->end.chunk;
    if (!team_agree_on_max(team, &chunk, 1, failure))
        return false;
    if (~chunk == UINT64_MAX)
        return true;

    uint64_t stamp = window->end.chunk == ~chunk ? ~window->end.stamp : 0;
    if (!team_agree_on_max(team, &stamp, 1, failure))
        return false;
    journal_window_cut(window, ~chunk, ~stamp, 0);
    return true;
}

static void advance_mark(struct commit *commit, const struct dataset *dataset,
                         const struct journal_window *window)
{
    struct journal_mark mark = {
        commit->highest_stamp, dataset->address + journal_window_is_last(window), {0}};

    if (!journal_window_is_last(window))
        grid_corner(&dataset->grid, window->end.chunk, mark.corner);
    if (journal_state_compare_marks(&mark, &commit->progress.mark) >= 0)
        commit->progress.mark = mark;
}

/* Collective. Pieces may go only once the file holds them for good. */
static bool release_applied(struct commit *commit, const struct journal_window *window,
                            struct failure *failure)
{
    journal_release_note(&commit->release, window);
    uint64_t due = commit->release.bytes >= commit->step_bytes;

    if (!team_agree_on_max(&commit->file->team, &due, 1, failure) || !due)
        return !failure->failed;
    if (!transaction_checkpoint(commit->file, commit->location, &commit->progress, failure))
        return false;
    transaction_begin(commit->file);
    if (!commit->journal->postponed && commit->journal->state.mark.stamp == commit->highest_stamp)
        journal_release_run(&commit->release, commit->journal);
    return true;
}

/* Collective. */
static bool apply_window(struct commit *commit, struct dataset *dataset, struct journal_window *window,
                         struct failure *failure)
{
    const bool releases = commit->releases && !commit->has_gap;

    if (releases && !failure->failed)
        journal_release_cut(&commit->release, window, commit->step_bytes);
    if (!align_windows(&commit->file->team, window, failure))
        return false;

    struct journal_source source = journal_source_open(commit->journal, &window->pieces);
    const bool written = write_pieces(dataset, &window->pieces, &source.source, H5P_DEFAULT, failure);
    commit->found_damage |= source.found_damage;
    journal_source_close(&source);
    if (written && !commit->has_gap)
        advance_mark(commit, dataset, window);
    return written && (!releases || release_applied(commit, window, failure));
}

/* Collective. Applying a piece twice does no harm, so after a failure all of them can stay pending. */
static bool apply_windows(struct commit *commit, struct dataset *dataset, struct failure *failure)
{
    struct journal_replay replay = {0};
    uint64_t mark = clock_nanoseconds();
    bool applied;

    if (!failure->failed)
        journal_replay_open(&replay, dataset, failure);
    do {
        if (!failure->failed && commit->journal->abandoned)
            commit->found_damage = !journal_scan_fill(commit->journal, &replay.window, false, failure);
        else if (!failure->failed)
            journal_replay_fill(&replay, failure);
        dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
        applied = apply_window(commit, dataset, &replay.window, failure);
        mark = clock_nanoseconds();
    } while (applied && !journal_window_is_last(&replay.window));
    journal_replay_close(&replay);
    return applied;
}

/* Collective. The name by which the lowest rank that wrote the dataset knew it, for free(); or NULL. */
static char *share_path(const struct commit *commit, uint64_t address, struct failure *failure)
{
    const struct team *team = &commit->file->team;
    const struct journal_chain *chain = map_get(&commit->journal->chains, address);
    uint64_t offer = chain ? (uint64_t)(team->size - team->rank) << 32 | (uint32_t)strlen(chain->path) : 0;

    if (!team_agree_on_max(team, &offer, 1, failure))
        return NULL;
    const int root = team->size - (int)(offer >> 32);
    const size_t length = (uint32_t)offer;
    char *path = failure_calloc(failure, length + 1, 1);
    if (!team_agree(team, failure) || !path) {
        free(path);
        return NULL;
    }
    if (chain && team->rank == root)
        memcpy(path, chain->path, length);
    team_broadcast(team, root, path, length, failure);
    return path;
}

/* Collective. The program may have closed the dataset, or on some ranks never have opened it. */
static bool open_and_apply(struct commit *commit, uint64_t address, const char *path, struct failure *failure)
{
    const struct text_word label = text_word(path);
    struct dataset dataset = {
        .file = commit->file,
        .id = commit->journal->abandoned ? redo_open(commit->file, commit->location, address)
                                         : real_hdf5_open_address(commit->location, address),
        .address = address,
        .label = label.text,
        .ruling = commit->file->rules ? map_get(&commit->file->rules->rulings, address) : NULL,
    };

    const bool opened = real_hdf5_check(dataset.id, "opening the dataset for its pending writes", failure);
    dataset.tally = commit->listener->tally_of(commit->file, path);
    if (opened && dataset_describe(&dataset, failure)) {
        if (dataset.refusal)
            failure_record(failure, "the dataset is no longer routed: %s", dataset.refusal);
        else if (dataset_refresh(&dataset, failure) && commit->journal->abandoned)
            redo_growth(&dataset, failure);
    }
    const bool applied = apply_windows(commit, &dataset, failure);
    dataset_forget(&dataset);
    real_hdf5_release(dataset.id);
    return applied;
}

/*
 * Collective. `first` becomes the agreed failure, unless it is set. Recovery gives the journals up for
 * damage, so that kind stays only if they themselves are damaged, and nothing else has failed.
 */
static void commit_dataset(struct commit *commit, uint64_t address, struct failure *first)
{
    struct failure failure = {0};
    char *path = share_path(commit, address, &failure);

    commit->found_damage = false;
    if (!path || !open_and_apply(commit, address, path, &failure)) {
        commit->has_gap = true;
        commit->listener->failed(commit->file, path ? path : "", &failure);
        if (commit->journal->abandoned && failure.kind == FAILURE_DAMAGED && !commit->found_damage)
            failure.kind = FAILURE_OTHER;
        if (!first->failed || (first->kind == FAILURE_DAMAGED && failure.kind != FAILURE_DAMAGED))
            *first = failure;
    }
    free(path);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* The keys, in order, and then NO_ADDRESS. For free(); or NULL. */
static uint64_t *list_addresses(const struct map *datasets, struct failure *failure)
{
    uint64_t *addresses = failure_calloc(failure, datasets->count + 1, sizeof *addresses);
    size_t count = 0;

    if (!addresses)
        return NULL;
    for (size_t i = 0; i < datasets->capacity; i++)
        if (datasets->slots[i].value)
            addresses[count++] = datasets->slots[i].key;
    addresses[count] = NO_ADDRESS;
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    return addresses;
}

/* Collective. Commits the dataset at `address` and all after it; `own` lists this rank's. */
static void commit_datasets(struct commit *commit, uint64_t address, const uint64_t *own,
                            struct failure *failure, struct failure *upkeep)
{
    transaction_begin(commit->file);
    commit->file->damaged = false;
    while (address != NO_ADDRESS) {
        commit_dataset(commit, address, failure);
        own += *own == address;
        address = ~*own;
        address = team_agree_on_max(&commit->file->team, &address, 1, upkeep) ? ~address : NO_ADDRESS;
    }
}

/* Collective. */
static void finish(struct commit *commit, bool whole, struct failure *upkeep)
{
    struct file *file = commit->file;
    uint64_t damaged = file->damaged || commit->journal->broken;

    if (whole) {
        commit->progress.applied_stamp = commit->highest_stamp;
        commit->progress.mark = (struct journal_mark){0};
    }
    commit->journal->broken = !whole && (!team_agree_on_max(&file->team, &damaged, 1, upkeep) || damaged);
    const bool stored = transaction_checkpoint(file, commit->location, &commit->progress, upkeep);
    if (whole && commit->journal->postponed)
        commit->journal->state.mark = (struct journal_mark){commit->highest_stamp, NO_ADDRESS, {0}};
    journal_forget_applied(commit->journal, whole && stored && !commit->journal->postponed);
    team_agree(&file->team, upkeep); /* no rank may read a journal that is about to go */
}

/*
 * Under COMPRESS, the journals and the file together are to stay below the size of the raw data. Otherwise it
 * takes a disk that is nearly full to make smaller steps worth their cost.
 */
static void plan_release(struct commit *commit)
{
    const struct journal *journal = commit->journal;
    const uint64_t bytes = journal->abandoned ? journal->raw_bytes : journal->lengths[JOURNAL_DATA];
    const uint64_t saved_bytes = journal->raw_bytes - smaller(bytes, journal->raw_bytes);

    commit->step_bytes = larger(bytes / RELEASE_STEPS, LEAST_RELEASE_BYTES);
    commit->releases = bytes > commit->step_bytes &&
                       journal_release_is_urgent(journal, 2 * bytes * (uint64_t)commit->file->team.size);
    if (!commit->releases && settings_may_compress(&commit->file->settings)) {
        commit->step_bytes = larger(commit->step_bytes, saved_bytes / 2);
        commit->releases = bytes > commit->step_bytes;
    }
}

bool deferred_commit(struct file *file, hid_t location, const struct commit_listener *listener,
                     struct failure *failure)
{
    enum { FIRST_ADDRESS, HIGHEST_STAMP, RELEASES, HAS_LEFTOVERS, VOTES };
    struct journal *journal = file->journal;
    struct commit commit = {file, journal, location, listener, .progress = journal->state};
    struct failure upkeep = {0};

    journal->may_reuse_names = true; /* a deletion starts with a commit */
    journal_settle(journal);
    meeting_attend_all(journal->meeting, NULL, 0);
    if (!journal->abandoned)
        journal_scan_free(journal);
    plan_release(&commit);
    uint64_t *own =
        list_addresses(journal->abandoned ? journal_scan_datasets(journal) : &journal->chains, &upkeep);
    uint64_t votes[VOTES] = {
        own ? ~own[0] : 0,
        journal->abandoned ? journal_scan_totals(journal).highest_stamp : journal->clock->last_stamp,
        commit.releases,
        journal->protected_bytes > 0 || journal->lengths[JOURNAL_INDEX] + journal->lengths[JOURNAL_REDO] > 0};

    if (team_agree_on_max(&file->team, votes, VOTES, &upkeep) && own &&
        (~votes[FIRST_ADDRESS] != NO_ADDRESS || votes[HAS_LEFTOVERS])) {
        commit.highest_stamp = larger(votes[HIGHEST_STAMP], journal->state.applied_stamp);
        commit.releases = votes[RELEASES] && !journal->broken;
        if (!journal->abandoned)
            journal->clock->last_stamp = commit.highest_stamp;
        commit_datasets(&commit, ~votes[FIRST_ADDRESS], own, failure, &upkeep);
        finish(&commit, !failure->failed && !upkeep.failed, &upkeep);
    }
    if (journal->background && !team_agree(&file->team, &journal->loss))
        journal_is_intact(journal, &upkeep);
    if (upkeep.failed && (!failure->failed || (journal->abandoned && failure->kind == FAILURE_DAMAGED))) {
        *failure = upkeep;
        listener->failed(file, "", failure);
    }
    if (!failure->failed)
        journal->limit_bytes = file->settings.journal_limit_bytes;
    free(commit.release.ranges);
    free(own);
    return !failure->failed;
}

static uint64_t own_bytes(const struct journal *journal)
{
    return journal->lengths[JOURNAL_DATA] + journal->lengths[JOURNAL_INDEX];
}

bool deferred_commit_is_due(const struct file *file)
{
    return file->journal->postponed || own_bytes(file->journal) > file->journal->limit_bytes;
}

bool deferred_commit_early(struct file *file, hid_t location, const struct commit_listener *listener)
{
    if (deferred_commit(file, location, listener, &(struct failure){0}))
        return true;
    file->journal->limit_bytes = larger(file->journal->limit_bytes, 2 * own_bytes(file->journal));
    return false;
}

bool deferred_meet_all(struct file *file, hid_t location, bool wish, const struct commit_listener *listener)
{
    uint64_t votes[] = {wish, deferred_commit_is_due(file)};

    if (meeting_attend_all(file->journal->meeting, votes, COUNT_OF(votes)) && !votes[0] && votes[1])
        deferred_commit_early(file, location, listener);
    return votes[0];
}
