/* The journals that a killed or failed job has left, up to the moment when HDF5 can open their file. No MPI.
 */
#ifndef AGGREGATION_DEFERRED_INHERITANCE_H
#define AGGREGATION_DEFERRED_INHERITANCE_H

#include "aggregation/deferred/journal/journal.h"

enum inheritance {
    INHERITANCE_EMPTY,   /* it holds nothing that the file lacks */
    INHERITANCE_IN_USE,  /* its job is still running */
    INHERITANCE_USELESS, /* damaged, or for a file that is no longer this one; `failure` says which */
    INHERITANCE_DUE,
    INHERITANCE_STAINED, /* it holds nothing, but the file is as its job left it, and may still be marked as
                            open */
};

/* Locks and examines one folder. Unless memory is short, it sets `journal`, for journal_free(). */
enum inheritance inheritance_examine(struct journal **journal, const struct journal_folder *folder,
                                     const char *file_name, struct engine *engine, bool to_change,
                                     struct failure *failure);

/* Takes the file back to its last checkpoint, if the journals fit it. It is worth it even if they are
 * damaged. */
bool inheritance_roll_back(struct journal *journal, const char *file_name, struct failure *failure);

/* Makes sure that they are never applied, because the file is about to be written without them. */
void inheritance_disown(struct journal *journal);

/* For a file that has just been created anew. Removes what jobs that are gone have left. */
void inheritance_discard(const char *file_name, struct engine *engine);

#endif
