/* The journals that a killed or failed job has left, until HDF5 can open their file. No MPI. */
#ifndef AGGREGATION_DEFERRED_ABANDONED_H
#define AGGREGATION_DEFERRED_ABANDONED_H

#include "aggregation/deferred/journal/journal.h"

enum abandoned_verdict {
    ABANDONED_EMPTY,    /* they hold nothing that the file lacks */
    ABANDONED_UNCLOSED, /* likewise, but the file is as their job left it, and may still be marked as open */
    ABANDONED_PENDING,
    ABANDONED_IN_USE, /* their job is still running */
    ABANDONED_UNUSABLE
};

/*
 * Locks and examines one folder. Unless memory is short, it sets `journal`, for journal_free(). Here and
 * below, FAILURE_DAMAGED is proof that the journals are damaged or that the file has changed since.
 */
enum abandoned_verdict abandoned_examine(struct journal **journal, const struct journal_folder *folder,
                                         const char *file_name, struct engine *engine, bool to_change,
                                         struct failure *failure);

/* Takes the file back to its last checkpoint. That is worth it even if other journals are damaged. */
bool abandoned_roll_back(struct journal *journal, const char *file_name, struct failure *failure);

/* Makes sure that they never fit again, because the file is about to be written without them. */
void abandoned_invalidate(const struct journal_folder *folder, struct engine *engine);

/* For a file that has just been created anew. Removes what jobs that are gone have left. */
void abandoned_discard(const char *file_name, struct engine *engine);

#endif
