#include "aggregation/deferred/abandoned.h"

#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "aggregation/deferred/journal/redo_log.h"
#include "aggregation/deferred/journal/undo_log.h"
#include "support/numbers.h"
#include "support/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define SCAN_BYTES (4 * MIB)

/* A descriptor, if the file is the one that the journals were written for; else -1. */
static int open_fitting(const struct journal *journal, const char *file_name, int mode,
                        struct failure *failure)
{
    char path[PATH_MAX];
    const int fd = path_resolve(file_name, path) ? open(path, mode | O_NONBLOCK | O_NOCTTY | O_CLOEXEC) : -1;

    if (fd < 0)
        failure_record_errno(failure, errno, "opening the file");
    else if (journal_state_fits(&journal->state, fd, failure))
        return fd;
    else
        close(fd);
    return -1;
}

static enum abandoned_verdict judge(struct journal *journal, const char *file_name, struct failure *failure)
{
    bool unfinished = false;

    if (!journal_scan_update(journal, failure) || !redo_log_load(journal, failure) ||
        !undo_log_check(journal, &unfinished, failure))
        return ABANDONED_UNUSABLE;
    journal->has_unapplied = journal_scan_has(journal, 0);
    journal->raw_bytes = journal_scan_totals(journal).data_bytes;

    /* A new file that never reached a checkpoint has no whole state to go back to. */
    if (!journal->has_unapplied && journal->state.superblocks[0] == 0)
        return ABANDONED_EMPTY;
    const int fd = open_fitting(journal, file_name, O_RDONLY, failure);
    if (fd < 0)
        return !journal->has_unapplied && failure_is(failure, FAILURE_DAMAGED) ? ABANDONED_EMPTY
                                                                               : ABANDONED_UNUSABLE;
    close(fd);
    return journal->has_unapplied || unfinished ? ABANDONED_PENDING : ABANDONED_UNCLOSED;
}

static struct journal *journal_in(const struct journal_folder *folder, struct engine *engine,
                                  struct failure *failure)
{
    struct journal *journal = failure_calloc(failure, 1, sizeof *journal);

    if (journal)
        *journal = (struct journal){
            .engine = engine, .folder = *folder, .abandoned = true, .scan_bytes = SCAN_BYTES};
    return journal;
}

enum abandoned_verdict abandoned_examine(struct journal **journal, const struct journal_folder *folder,
                                         const char *file_name, struct engine *engine, bool to_change,
                                         struct failure *failure)
{
    *journal = journal_in(folder, engine, failure);
    switch (*journal ? journal_state_take(*journal, to_change, failure) : STATE_UNREADABLE) {
    case STATE_READ:
        return judge(*journal, file_name, failure);
    case STATE_ABSENT:
        return ABANDONED_EMPTY;
    case STATE_IN_USE:
        return ABANDONED_IN_USE;
    default:
        return ABANDONED_UNUSABLE;
    }
}

bool abandoned_roll_back(struct journal *journal, const char *file_name, struct failure *failure)
{
    const int fd = open_fitting(journal, file_name, O_RDWR, failure);

    if (fd < 0)
        return false;
    undo_log_roll_back(journal, fd, failure);
    close(fd);
    return !failure->failed;
}

void abandoned_invalidate(const struct journal_folder *folder, struct engine *engine)
{
    struct journal *journal = journal_in(folder, engine, NULL);

    if (journal && journal_state_take(journal, true, NULL) == STATE_READ) {
        memset(journal->state.superblocks, 0, sizeof journal->state.superblocks);
        journal_state_write(journal, &journal->state, NULL);
    }
    journal_free(journal);
}

static void discard(const struct journal_folder *folder, void *engine)
{
    struct journal *journal = journal_in(folder, engine, NULL);
    const bool is_free = journal && journal_state_take(journal, true, NULL) != STATE_IN_USE;

    journal_free(journal);
    if (is_free)
        journal_folder_remove(folder);
}

void abandoned_discard(const char *file_name, struct engine *engine)
{
    journal_folder_visit(file_name, discard, engine, NULL);
}
