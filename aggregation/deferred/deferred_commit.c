/* The commit: each rank hands its own journal to the engine, a dataset at a time and a window at a time. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/deferred/journal/journal_replay.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/write/write.h"
#include "support/clock.h"
#include "support/numbers.h"
#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* The ranks agree on maxima, so a minimum travels as its complement. This is no address at all. */
#define NO_ADDRESS UINT64_MAX

struct commit {
    struct source source; /* first, so that it leads to the rest */
    struct file *file;
    struct journal *journal;
    hid_t location;
    const struct commit_listener *listener;
    uint64_t highest_stamp; /* of all ranks */
};

static bool read_piece(struct source *source, const struct piece *piece, uint64_t position, void *out,
                       size_t bytes, struct failure *failure)
{
    const struct journal *journal = ((const struct commit *)source)->journal;
    return journal_part_read(journal->fds[JOURNAL_DATA], piece->source_origin + position, out, bytes,
                             failure);
}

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

/* Collective. Applying a piece twice does no harm, so after a failure all of them can stay pending. */
static bool apply_windows(struct commit *commit, struct dataset *dataset, struct failure *failure)
{
    struct journal_replay replay = {0};
    uint64_t mark = clock_nanoseconds();
    bool applied;

    if (!failure->failed)
        journal_replay_open(&replay, dataset, failure);
    do {
        if (!failure->failed)
            journal_replay_fill(&replay, failure);
        dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
        applied = align_windows(&commit->file->team, &replay.window, failure) &&
                  write_pieces(dataset, &replay.window.pieces, &commit->source, H5P_DEFAULT, failure);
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
        .id = real_hdf5_open_address(commit->location, address),
        .address = address,
        .label = label.text,
    };

    const bool opened = real_hdf5_check(dataset.id, "opening the dataset for its pending writes", failure);
    dataset.tally = commit->listener->tally_of(commit->file, path);
    if (opened && dataset_describe(&dataset, failure)) {
        if (dataset.refusal)
            failure_record(failure, "the dataset is no longer routed: %s", dataset.refusal);
        else
            dataset_refresh(&dataset, failure);
    }
    const bool applied = apply_windows(commit, &dataset, failure);
    dataset_forget(&dataset);
    real_hdf5_release(dataset.id);
    return applied;
}

/* Collective. `first` becomes the agreed failure, unless it is set. */
static bool commit_dataset(struct commit *commit, uint64_t address, struct failure *first)
{
    struct failure failure = {0};
    char *path = share_path(commit, address, &failure);
    const bool applied = path && open_and_apply(commit, address, path, &failure);

    if (!applied) {
        commit->listener->failed(commit->file, path ? path : "", &failure);
        if (!first->failed)
            *first = failure;
    }
    free(path);
    return applied;
}

static int compare_addresses(const void *a, const void *b)
{
    return compare(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Those of the datasets that this rank has written, in order, and then NO_ADDRESS. For free(); or NULL. */
static uint64_t *list_addresses(const struct map *chains, struct failure *failure)
{
    uint64_t *addresses = failure_calloc(failure, chains->count + 1, sizeof *addresses);
    size_t count = 0;

    if (!addresses)
        return NULL;
    for (size_t i = 0; i < chains->capacity; i++)
        if (chains->slots[i].value)
            addresses[count++] = chains->slots[i].key;
    addresses[count] = NO_ADDRESS;
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    return addresses;
}

/* Collective. Commits the dataset at `address` and all after it; `own` lists this rank's. */
static void commit_datasets(struct commit *commit, uint64_t address, const uint64_t *own,
                            struct failure *failure)
{
    const struct team *team = &commit->file->team;
    struct failure upkeep = {0};

    journal_scan_free(commit->journal);
    while (address != NO_ADDRESS) {
        if (commit_dataset(commit, address, failure))
            journal_settle(commit->journal, address, commit->highest_stamp, &upkeep);
        own += *own == address;
        address = ~*own;
        address = team_agree_on_max(team, &address, 1, &upkeep) ? ~address : NO_ADDRESS;
    }
    if (!failure->failed && !upkeep.failed)
        journal_clear(commit->journal, &upkeep);
    if (!team_agree(team, &upkeep) && !failure->failed) {
        *failure = upkeep;
        commit->listener->failed(commit->file, "", failure);
    }
    journal_set_clock(commit->journal, commit->highest_stamp, failure);
}

bool deferred_commit(struct file *file, hid_t location, const struct commit_listener *listener,
                     struct failure *failure)
{
    struct journal *journal = file->journal;
    if (!journal)
        return true;

    uint64_t *own = list_addresses(&journal->chains, failure);
    uint64_t votes[] = {own ? ~own[0] : 0, journal->last_stamp};
    if (!team_agree_on_max(&file->team, votes, COUNT_OF(votes), failure) || !own) {
        listener->failed(file, "", failure);
    } else if (~votes[0] != NO_ADDRESS) {
        struct commit commit = {
            .source = {.read = read_piece, .thread_safe = true},
            .file = file,
            .journal = journal,
            .location = location,
            .listener = listener,
            .highest_stamp = votes[1],
        };
        commit_datasets(&commit, ~votes[0], own, failure);
    }
    free(own);
    return !failure->failed;
}
