/* The form that the undo log and the redo log share: checked records, which a checkpoint voids. Local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_EPOCH_LOG_H
#define AGGREGATION_DEFERRED_JOURNAL_EPOCH_LOG_H

#include "aggregation/deferred/journal/journal.h"

/* Followed by `bytes` of body. */
struct log_record {
    uint32_t head_checksum; /* of the rest of these fields */
    uint32_t body_checksum;
    uint64_t epoch;
    uint64_t stamp;
    uint64_t offset; /* in the HDF5 file */
    uint64_t bytes;
};

enum { LOG_RECORD_BYTES = 1 << 20 };

/* `record` has its last three fields set, and at most LOG_RECORD_BYTES after it. */
bool epoch_log_add(struct journal *journal, enum journal_part part, struct log_record *record,
                   struct failure *failure);

/* All ranks' records in abandoned journals. Set the first two fields, and zero the rest. */
struct epoch_log {
    struct journal *journal;
    enum journal_part part;
    struct log_item {
        struct log_record record;
        uint64_t position; /* of its body */
        int rank;
    } * items;
    size_t count;
    size_t capacity;
    struct buffer body;
};

/* Checks the records, and lists those that are not void. Call epoch_log_free() whatever the result. */
bool epoch_log_list(struct epoch_log *log, struct failure *failure);
void epoch_log_free(struct epoch_log *log);

/* Into `body`. */
bool epoch_log_read(struct epoch_log *log, const struct log_item *item, struct failure *failure);

#endif
