/* What a rank is about to overwrite in the file, kept so that recovery can put it back. All are local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_UNDO_LOG_H
#define AGGREGATION_DEFERRED_JOURNAL_UNDO_LOG_H

#include "aggregation/deferred/journal/journal.h"

/* Followed by the old bytes. */
struct undo_record {
    uint32_t head_checksum; /* of the rest of these fields */
    uint32_t body_checksum;
    uint64_t epoch;
    uint64_t stamp;
    uint64_t offset;
    uint64_t bytes;
};

enum { UNDO_RECORD_BYTES = 1 << 20 };

/* `record` has its offset and size set, and at most UNDO_RECORD_BYTES after it. */
bool undo_log_add(struct journal *journal, struct undo_record *record, struct failure *failure);

/* For inherited journals. Checks all ranks' records, and says whether there are any. */
bool undo_log_check(struct journal *journal, bool *found, struct failure *failure);

/* Puts them back into the file that `fd` is open on, newest first, and then voids them. It can be repeated.
 */
bool undo_log_roll_back(struct journal *journal, int fd, struct failure *failure);

#endif
