/* The life of a file's journals. Writing is in deferred_write.c, and committing in deferred_commit.c. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/deferred/background/background_queue.h"
#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/deferred/transaction.h"
#include "aggregation/store/store.h"
#include "support/log.h"
#include "support/mpi/cores.h"
#include "support/text.h"

#include <stdlib.h>

/* Collective. NFS cannot remove a file that is open. */
static void leave_folder(struct file *file)
{
    struct journal *journal = file->journal;

    journal_files_follow(journal);
    journal_files_close(journal);
    if (journal->uncached)
        journal_state_unlock(journal);
    team_wait(&file->team, NULL);
    if (*journal->folder.path && file->team.rank == 0)
        journal_folder_remove(&journal->folder);
    *journal->folder.path = '\0';
}

/* Collective. Every rank gets the folder, or else the reason why there is none. */
static void find_folder(struct file *file)
{
    struct journal *journal = file->journal;
    const struct team *team = &file->team;
    struct failure *failure = &journal->folder_failure;
    const bool one_node = !journal->clock->several_nodes;

    if (team->rank == 0 && journal_folder_make(file->name, one_node, &journal->folder, failure) &&
        journal_state_create(journal, failure))
        transaction_store_state(file, &journal->state, failure);
    uint64_t uncached = *journal->folder.path && !one_node && journal_folder_is_on_nfs(&journal->folder);
    journal_files_close(journal);

    if (team_agree_on_max(team, &uncached, 1, failure) &&
        team_broadcast(team, 0, &journal->folder, sizeof journal->folder, failure) && team->rank != 0 &&
        journal_folder_check(&journal->folder, failure))
        journal_state_attach(journal);

    /* NFS caches a folder's listing, so a file that came later might stay unseen. */
    journal->uncached = uncached;
    if (uncached && !failure->failed && journal_files_own(journal, JOURNAL_DATA, failure) >= 0)
        journal_files_own(journal, JOURNAL_INDEX, failure);
    if (!team_agree(team, failure))
        leave_folder(file);
}

bool deferred_is_wanted(const struct settings *settings, const struct team *team)
{
    if (settings->defer || settings->rules_defer || settings_may_compress(settings))
        return true;
    if (!settings->background)
        return false;
    const unsigned cores = cores_available(team);
    uint64_t lacks_core = (settings->threads ? settings->threads : cores) == 1;
    return team_agree_on_max(team, &lacks_core, 1, NULL) && !lacks_core;
}

bool deferred_start(struct file *file, struct journal *abandoned, struct failure *failure)
{
    struct journal *journal = abandoned ? abandoned : failure_calloc(failure, 1, sizeof *journal);
    struct meeting *meeting =
        team_agree(&file->team, failure)
            ? meeting_join(&file->engine->meetings, &file->team, MEETING_FOR_ORDER, failure)
            : NULL;

    if (!meeting || !journal) {
        if (!abandoned)
            free(journal);
        return false;
    }
    file->journal = journal;
    journal->meeting = meeting;
    journal->clock = meeting_clock(meeting);
    file_count_threads(file); /* a deferred write is local, and could not */
    if (abandoned)
        return true;

    journal->engine = file->engine;
    journal->rank = file->team.rank;
    journal->scan_bytes = engine_budget_bytes(&file->settings, FOR_SUMMARIES);
    journal->limit_bytes = file->settings.journal_limit_bytes;
    journal->state.ranks = (uint64_t)file->team.size;
    journal->state.superblock_offset = file->store->bounds(file).superblock_offset;
    find_folder(file);
    journal->identity = hash_text(*journal->folder.path ? journal->folder.path : file->name);
    if (file->settings.background)
        background_queue_join(file);
    return true;
}

bool deferred_has_folder(const struct file *file)
{
    return file->journal && *file->journal->folder.path;
}

/* Collective. What the closing has written stays, unless the transaction is one that has to be undone. */
static void keep_folder(struct file *file)
{
    struct journal *journal = file->journal;
    const struct map *chains = &journal->chains;

    journal_files_follow(journal);
    for (size_t i = 0; i < chains->capacity; i++) {
        const struct journal_chain *chain = chains->slots[i].value;
        if (chain)
            log_error(
                "file=%s dataset=%s rank=%d cause=the file closed with deferred writes not committed; they "
                "are kept in %s for h5sluice-recover or the next writable opening",
                text_word(file->name).text, text_word(chain->path).text, log_rank(),
                text_word(journal->folder.path).text);
    }
    if (file->team.rank == 0 && !journal->broken && !journal->unflushed) {
        journal->state.epoch = transaction_next_epoch(journal);
        transaction_store_state(file, &journal->state, NULL);
    }
    journal_files_close(journal);
    journal_state_unlock(journal);
    team_wait(&file->team, NULL);
}

void deferred_stop(struct file *file)
{
    struct journal *journal = file->journal;
    if (!journal)
        return;

    background_queue_leave(journal);
    uint64_t pending = journal->chains.count > 0 || journal->unflushed || journal->has_unapplied;
    if (!meeting_attend_all(journal->meeting, &pending, 1) || pending) {
        keep_folder(file);
    } else if (deferred_has_folder(file)) {
        leave_folder(file);
        file->store->trim(file);
    }
    meeting_leave(journal->meeting);
    journal_free(journal);
    file->journal = NULL;
}

bool deferred_is_pending(struct file *file, uint64_t address, bool *pending, struct failure *failure)
{
    *pending = false;
    if (!file->journal)
        return true;

    const struct map *own = &file->journal->chains;
    *pending = address ? map_get(own, address) != NULL : own->count > 0;
    if (*pending)
        return true;
    if (!journal_scan_update(file->journal, failure))
        return false;
    *pending = journal_scan_has(file->journal, address);
    return true;
}
