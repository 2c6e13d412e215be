/* The life of a file's journals. Writing is in deferred_write.c, and committing in deferred_commit.c. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/deferred/journal/journal_scan.h"
#include "support/log.h"
#include "support/text.h"

#include <stdlib.h>
#include <unistd.h>

static void leave_folder(struct journal *journal)
{
    if (journal->folder >= 0 && journal->team->rank == 0)
        journal_folder_remove(&journal->place, journal->folder);
    else if (journal->folder >= 0)
        close(journal->folder);
    journal->folder = -1;
}

/* Collective. Every rank gets the folder, or else the reason why there is none. */
static void find_folder(struct journal *journal, const char *file_name)
{
    const struct team *team = journal->team;
    struct failure *failure = &journal->homeless;
    const bool one_node = journal->node.size == team->size;

    if (team->rank == 0)
        journal->folder = journal_folder_make(file_name, one_node, &journal->place, failure);
    uint64_t uncached = journal->folder >= 0 && !one_node && journal_folder_is_on_nfs(journal->folder);
    if (!team_agree_on_max(team, &uncached, 1, failure))
        return;

    if (team_broadcast(team, 0, &journal->place, sizeof journal->place, failure) && team->rank != 0)
        journal->folder = journal_folder_open(&journal->place, failure);

    /* NFS caches a folder's listing, so a file that came later might stay unseen. */
    journal->uncached = uncached;
    if (uncached && journal->folder >= 0)
        journal_create_files(journal, failure);
    if (!team_agree(team, failure))
        leave_folder(journal);
}

bool deferred_start(struct file *file, bool wanted, struct failure *failure)
{
    const struct team *team = &file->team;

    if (team->rank == 0)
        journal_folder_sweep(file->name);
    if (!wanted)
        return true;

    struct journal *journal = failure_calloc(failure, 1, sizeof *journal);
    if (!team_agree(team, failure) || !journal) {
        free(journal);
        return false;
    }
    journal->team = team;
    journal->folder = journal->fds[JOURNAL_DATA] = journal->fds[JOURNAL_INDEX] = -1;
    team_form_node(&journal->node, team, failure);
    if (!team_agree(team, failure)) {
        free(journal);
        return false;
    }

    find_folder(journal, file->name);
    file_count_threads(file); /* a deferred write is local, and could not */
    journal_set_clock(journal, 0, &journal->homeless);
    file->journal = journal;
    return true;
}

bool deferred_has_folder(const struct file *file)
{
    return file->journal && file->journal->folder >= 0;
}

static void report_losses(const struct file *file)
{
    const struct map *chains = &file->journal->chains;

    for (size_t i = 0; i < chains->capacity; i++) {
        const struct journal_chain *chain = chains->slots[i].value;
        if (chain)
            log_error("file=%s dataset=%s rank=%d cause=the file closed with deferred writes not committed, "
                      "and they are lost",
                      text_word(file->name).text, text_word(chain->path).text, log_rank());
    }
}

void deferred_stop(struct file *file)
{
    struct journal *journal = file->journal;
    if (!journal)
        return;

    report_losses(file);
    journal_scan_free(journal);
    journal_close(journal);
    team_wait(&file->team, &(struct failure){0}); /* NFS cannot remove a file that is open */
    leave_folder(journal);
    team_disband(&journal->node);
    free(journal);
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
    if (!journal_scan_update(file, failure))
        return false;
    *pending = journal_scan_has(file->journal, address);
    return true;
}
