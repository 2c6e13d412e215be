#include "aggregation/deferred/inheritance.h"

#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/deferred/journal/journal_state.h"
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

static enum inheritance judge(struct journal *journal, const char *file_name, struct failure *failure)
{
    struct failure misfit = {0};
    const int fd = open_fitting(journal, file_name, O_RDONLY, &misfit);
    bool unfinished = false;

    if (fd >= 0)
        close(fd);
    if (!journal_scan_update(journal, failure) || !undo_log_check(journal, &unfinished, failure))
        return INHERITANCE_USELESS;
    const bool pending = journal_scan_has(journal, 0);
    journal->raw_bytes = journal_scan_totals(journal).data_bytes;

    /* A new file that never reached a checkpoint has no whole state to go back to. */
    if (!pending && journal->state.superblocks[0] == 0)
        return INHERITANCE_EMPTY;
    if (fd >= 0)
        return pending || unfinished ? INHERITANCE_DUE : INHERITANCE_STAINED;
    if (!pending)
        return INHERITANCE_EMPTY;
    *failure = misfit;
    return INHERITANCE_USELESS;
}

enum inheritance inheritance_examine(struct journal **journal, const struct journal_folder *folder,
                                     const char *file_name, struct engine *engine, bool to_change,
                                     struct failure *failure)
{
    *journal = failure_calloc(failure, 1, sizeof **journal);
    if (!*journal)
        return INHERITANCE_USELESS;
    **journal =
        (struct journal){.engine = engine, .folder = *folder, .inherited = true, .scan_bytes = SCAN_BYTES};

    switch (journal_state_take(*journal, to_change, failure)) {
    case STATE_READ:
        return judge(*journal, file_name, failure);
    case STATE_ABSENT:
        return INHERITANCE_EMPTY;
    case STATE_IN_USE:
        return INHERITANCE_IN_USE;
    default:
        (*journal)->state = (struct journal_state){0};
        return INHERITANCE_USELESS;
    }
}

bool inheritance_roll_back(struct journal *journal, const char *file_name, struct failure *failure)
{
    const int fd = open_fitting(journal, file_name, O_RDWR, failure);

    if (fd < 0)
        return false;
    undo_log_roll_back(journal, fd, failure);
    close(fd);
    return !failure->failed;
}

void inheritance_disown(struct journal *journal)
{
    if (journal->state.ranks == 0)
        return;
    memset(journal->state.superblocks, 0, sizeof journal->state.superblocks);
    journal_state_write(journal, &journal->state, &(struct failure){0});
}

static void discard(const struct journal_folder *folder, void *engine)
{
    struct journal *journal = calloc(1, sizeof *journal);

    if (!journal)
        return;
    *journal = (struct journal){.engine = engine, .folder = *folder};
    const bool in_use = journal_state_take(journal, true, &(struct failure){0}) == STATE_IN_USE;
    journal_free(journal);
    if (!in_use)
        journal_folder_remove(folder);
}

void inheritance_discard(const char *file_name, struct engine *engine)
{
    journal_folder_visit(file_name, discard, engine);
}
