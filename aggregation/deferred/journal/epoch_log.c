#include "aggregation/deferred/journal/epoch_log.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "filters/crc32.h"

#include <stdlib.h>
#include <unistd.h>

static uint32_t checksum_of_head(const struct log_record *record)
{
    return crc32_of(0, &record->body_checksum, sizeof *record - sizeof record->head_checksum);
}

/* Recovery's own checkpoints void what it has undone, and never what it has to redo. */
static uint64_t epoch_of(const struct journal *journal, enum journal_part part)
{
    return part == JOURNAL_REDO ? journal->state.epoch / JOB_EPOCH : journal->state.epoch;
}

bool epoch_log_add(struct journal *journal, enum journal_part part, struct log_record *record,
                   struct failure *failure)
{
    const int fd = journal_files_own(journal, part, failure);
    uint64_t *length = &journal->lengths[part];

    record->epoch = epoch_of(journal, part);
    record->body_checksum = crc32_of(0, record + 1, record->bytes);
    record->head_checksum = checksum_of_head(record);
    if (!journal_files_write(fd, *length, record, sizeof *record + record->bytes, failure)) {
        if (fd >= 0 && ftruncate(fd, (off_t)*length) != 0)
            journal_files_remove(journal, part);
        return false;
    }
    *length += sizeof *record + record->bytes;
    return true;
}

bool epoch_log_read(struct epoch_log *log, const struct log_item *item, struct failure *failure)
{
    return buffer_reserve(&log->body, item->record.bytes, 0, failure) &&
           journal_files_read(journal_files_get(log->journal, item->rank, log->part, failure), item->position,
                              log->body.bytes, item->record.bytes, failure) &&
           (crc32_of(0, log->body.bytes, item->record.bytes) == item->record.body_checksum ||
            journal_files_damaged(item->rank, log->part, failure));
}

/* A last record that is cut short was still being written, so nothing depended on it yet. */
static bool list_file(const char *name, void *context, struct failure *failure)
{
    struct epoch_log *log = context;
    struct log_item item = {.rank = journal_files_rank(log->journal, name, log->part)};
    const struct log_record *record = &item.record;
    uint64_t end = 0;

    if (item.rank >= 0 && !journal_files_measure(log->journal, item.rank, log->part, &end, failure))
        return false;
    for (; end - item.position >= sizeof *record; item.position += record->bytes) {
        if (!journal_files_read(journal_files_get(log->journal, item.rank, log->part, failure), item.position,
                                &item.record, sizeof *record, failure))
            return false;
        if (record->head_checksum != checksum_of_head(record) || record->bytes > LOG_RECORD_BYTES ||
            record->offset > INT64_MAX - LOG_RECORD_BYTES)
            return journal_files_damaged(item.rank, log->part, failure);
        item.position += sizeof *record;
        if (record->bytes > end - item.position)
            break;
        if (record->epoch != epoch_of(log->journal, log->part))
            continue;
        if (!epoch_log_read(log, &item, failure) ||
            !MEMORY_GROW(&log->items, &log->capacity, log->count + 1, failure))
            return false;
        log->items[log->count++] = item;
    }
    return true;
}

bool epoch_log_list(struct epoch_log *log, struct failure *failure)
{
    return journal_folder_list(&log->journal->folder, list_file, log, failure);
}

void epoch_log_free(struct epoch_log *log)
{
    free(log->items);
    buffer_free(&log->body);
}
