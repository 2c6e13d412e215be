#include "aggregation/deferred/journal/redo_log.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_scan.h"

static bool is_sound(const struct redo *redo, uint64_t bytes)
{
    const uint64_t rest = bytes - sizeof *redo;

    return bytes >= sizeof *redo && redo->dimensions - 1 < MAX_DIMENSIONS &&
           (rest == 0 || (redo->type_bytes < rest && redo->list_bytes < rest - redo->type_bytes &&
                          redo->creation[rest - 1] == '\0'));
}

static bool load(struct epoch_log *log, const struct log_item *item, struct failure *failure)
{
    if (!epoch_log_read(log, item, failure))
        return false;
    const struct redo *redo = (const void *)log->body.bytes;
    if (!is_sound(redo, item->record.bytes))
        return journal_files_damaged(item->rank, JOURNAL_REDO, failure);

    struct journal_dataset *dataset = journal_scan_note_extent(log->journal, item->record.offset, redo->shape,
                                                               redo->extent, redo->dimensions, failure);
    if (dataset && item->record.bytes > sizeof *redo) {
        buffer_free(&dataset->creation);
        dataset->creation = log->body;
        log->body = (struct buffer){0};
    }
    return dataset;
}

bool redo_log_load(struct journal *journal, struct failure *failure)
{
    struct epoch_log log = {.journal = journal, .part = JOURNAL_REDO};
    bool loaded = epoch_log_list(&log, failure);

    for (size_t i = 0; loaded && i < log.count; i++)
        loaded = load(&log, &log.items[i], failure);
    epoch_log_free(&log);
    return loaded;
}
