/* What a rank is about to overwrite in the file, kept so that recovery can put it back. All are local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_UNDO_LOG_H
#define AGGREGATION_DEFERRED_JOURNAL_UNDO_LOG_H

#include "aggregation/deferred/journal/epoch_log.h"

/* `record` has its offset and size set, and the old bytes after it. */
bool undo_log_add(struct journal *journal, struct log_record *record, struct failure *failure);

/* For abandoned journals. Checks all ranks' records, and says whether there are any. */
bool undo_log_check(struct journal *journal, bool *found, struct failure *failure);

/* Puts them back into the file that `fd` is open on, newest first, and voids them. It can be repeated. */
bool undo_log_roll_back(struct journal *journal, int fd, struct failure *failure);

#endif
