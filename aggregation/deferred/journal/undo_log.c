#include "aggregation/deferred/journal/undo_log.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool undo_log_add(struct journal *journal, struct log_record *record, struct failure *failure)
{
    const struct stamp stamp = shared_clock_stamp(journal->clock);

    record->stamp = stamp.time;
    if (!epoch_log_add(journal, JOURNAL_UNDO, record, failure))
        return false;
    if (journal->uncached)
        fdatasync(journal_files_own(journal, JOURNAL_UNDO, NULL));
    shared_clock_outwait(journal->clock, stamp);
    return true;
}

bool undo_log_check(struct journal *journal, bool *found, struct failure *failure)
{
    struct epoch_log log = {.journal = journal, .part = JOURNAL_UNDO};
    const bool listed = epoch_log_list(&log, failure);

    *found = log.count > 0;
    epoch_log_free(&log);
    return listed;
}

static int newest_first(const void *a, const void *b)
{
    return compare(((const struct log_item *)b)->record.stamp, ((const struct log_item *)a)->record.stamp);
}

/* The superblock is put back last, in one step, since any version but the latest two would look like a
 * stranger's. */
static bool restore(struct epoch_log *log, int fd, bool superblock, struct failure *failure)
{
    const uint64_t superblock_offset = log->journal->state.superblock_offset;

    for (size_t i = 0; i < log->count; i++) {
        const struct log_item *item = &log->items[superblock ? log->count - 1 - i : i];
        if ((item->record.offset == superblock_offset) != superblock)
            continue;
        if (!epoch_log_read(log, item, failure) ||
            !journal_files_write(fd, item->record.offset, log->body.bytes, item->record.bytes, failure))
            return false;
        if (superblock)
            break;
    }
    return true;
}

bool undo_log_roll_back(struct journal *journal, int fd, struct failure *failure)
{
    struct epoch_log log = {.journal = journal, .part = JOURNAL_UNDO};

    if (epoch_log_list(&log, failure) && log.count > 0) {
        qsort(log.items, log.count, sizeof *log.items, newest_first);
        if (restore(&log, fd, false, failure) && restore(&log, fd, true, failure) && fsync(fd) != 0)
            failure_record_errno(failure, errno, "syncing the file");
    }
    epoch_log_free(&log);

    journal->state.epoch++;
    if (failure->failed || !journal_state_write(journal, &journal->state, failure))
        return false;

    /* This process writes its own in the place of rank 0's, which may end in part of a record. */
    journal->created[JOURNAL_UNDO] = true;
    journal_files_remove(journal, JOURNAL_UNDO);
    journal->created[JOURNAL_UNDO] = false;
    return true;
}
