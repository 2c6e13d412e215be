#include "aggregation/deferred/journal/undo_log.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "filters/crc32.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint32_t checksum_of_head(const struct undo_record *record)
{
    return crc32_of(0, (const char *)record + sizeof record->head_checksum,
                    sizeof *record - sizeof record->head_checksum);
}

bool undo_log_add(struct journal *journal, struct undo_record *record, struct failure *failure)
{
    const struct stamp stamp = shared_clock_stamp(journal->clock);
    const int fd = journal_files_own(journal, JOURNAL_UNDO, failure);
    uint64_t *length = &journal->lengths[JOURNAL_UNDO];

    record->epoch = journal->state.epoch;
    record->stamp = stamp.time;
    record->body_checksum = crc32_of(0, record + 1, record->bytes);
    record->head_checksum = checksum_of_head(record);
    if (!journal_files_write(fd, *length, record, sizeof *record + record->bytes, failure)) {
        if (fd >= 0 && ftruncate(fd, (off_t)*length) != 0)
            journal_files_remove(journal, JOURNAL_UNDO);
        return false;
    }
    *length += sizeof *record + record->bytes;
    if (journal->uncached)
        fdatasync(fd);
    shared_clock_outwait(journal->clock, stamp);
    return true;
}

struct undo_list {
    struct journal *journal;
    struct saved {
        struct undo_record record;
        uint64_t position; /* of its old bytes */
        int rank;
    } * items;
    size_t count;
    size_t capacity;
    struct buffer old;
};

static bool read_old(struct undo_list *list, const struct saved *saved, struct failure *failure)
{
    return buffer_reserve(&list->old, saved->record.bytes, 0, failure) &&
           journal_files_read(journal_files_get(list->journal, saved->rank, JOURNAL_UNDO, failure),
                              saved->position, list->old.bytes, saved->record.bytes, failure) &&
           (crc32_of(0, list->old.bytes, saved->record.bytes) == saved->record.body_checksum ||
            FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %d.undo is damaged", saved->rank));
}

/* A last record that is cut short was still being written, so what it saves had not been overwritten. */
static bool list_records(const char *name, void *context, struct failure *failure)
{
    struct undo_list *list = context;
    struct saved saved = {.rank = journal_files_rank(list->journal, name, JOURNAL_UNDO)};
    const struct undo_record *record = &saved.record;
    uint64_t end = 0;

    if (saved.rank < 0 || !journal_files_measure(list->journal, saved.rank, JOURNAL_UNDO, &end, failure))
        return !failure->failed;
    for (; end - saved.position >= sizeof *record; saved.position += record->bytes) {
        if (!journal_files_read(journal_files_get(list->journal, saved.rank, JOURNAL_UNDO, failure),
                                saved.position, &saved.record, sizeof *record, failure))
            return false;
        if (record->head_checksum != checksum_of_head(record) || record->bytes > UNDO_RECORD_BYTES ||
            record->offset > INT64_MAX - UNDO_RECORD_BYTES)
            return FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %s is damaged", name);
        saved.position += sizeof *record;
        if (record->bytes > end - saved.position)
            break;
        if (record->epoch != list->journal->state.epoch)
            continue;
        if (!read_old(list, &saved, failure) ||
            !MEMORY_GROW(&list->items, &list->capacity, list->count + 1, failure))
            return false;
        list->items[list->count++] = saved;
    }
    return true;
}

static void free_list(struct undo_list *list)
{
    free(list->items);
    buffer_free(&list->old);
}

bool undo_log_check(struct journal *journal, bool *found, struct failure *failure)
{
    struct undo_list list = {.journal = journal};

    journal_folder_list(&journal->folder, list_records, &list, failure);
    *found = list.count > 0;
    free_list(&list);
    return !failure->failed;
}

static int newest_first(const void *a, const void *b)
{
    return compare(((const struct saved *)b)->record.stamp, ((const struct saved *)a)->record.stamp);
}

/* The superblock is put back last, in one step, since any version but the latest two would look like a
 * stranger's. */
static bool restore(struct undo_list *list, int fd, bool superblock, struct failure *failure)
{
    const uint64_t superblock_offset = list->journal->state.superblock_offset;

    for (size_t i = 0; i < list->count; i++) {
        const struct saved *saved = &list->items[superblock ? list->count - 1 - i : i];
        if ((saved->record.offset == superblock_offset) != superblock)
            continue;
        if (!read_old(list, saved, failure) ||
            !journal_files_write(fd, saved->record.offset, list->old.bytes, saved->record.bytes, failure))
            return false;
        if (superblock)
            break;
    }
    return true;
}

bool undo_log_roll_back(struct journal *journal, int fd, struct failure *failure)
{
    struct undo_list list = {.journal = journal};

    if (journal_folder_list(&journal->folder, list_records, &list, failure) && list.count > 0) {
        qsort(list.items, list.count, sizeof *list.items, newest_first);
        if (restore(&list, fd, false, failure) && restore(&list, fd, true, failure) && fsync(fd) != 0)
            failure_record_errno(failure, errno, "syncing the file");
    }
    free_list(&list);

    journal->state.epoch++;
    if (failure->failed || !journal_state_write(journal, &journal->state, failure))
        return false;

    /* This process writes its own in the place of rank 0's, which may end in part of a record. */
    journal->created[JOURNAL_UNDO] = true;
    journal_files_remove(journal, JOURNAL_UNDO);
    journal->created[JOURNAL_UNDO] = false;
    return true;
}
