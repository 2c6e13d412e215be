/*
 * The file `state` in a journals' folder: what has been applied, and to which file. The job's rank 0 holds a
 * lock on it, so one that can be locked was left by a job that is gone.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_STATE_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_STATE_H

#include "aggregation/deferred/journal/journal.h"

/* As much as is looked at of HDF5's superblock. */
enum { SUPERBLOCK_BYTES = 160 };

enum state_verdict { STATE_READ, STATE_ABSENT, STATE_IN_USE, STATE_UNREADABLE };

/* Creates and locks the file, with the journal's state in it. */
bool journal_state_create(struct journal *journal, struct failure *failure);

/* Locks the file, for this process alone if `to_change`, and reads it into the journal. */
enum state_verdict journal_state_take(struct journal *journal, bool to_change, struct failure *failure);

/* For the other ranks. Maps the file without a lock, for journal_files_follow(). */
void journal_state_attach(struct journal *journal);

void journal_state_unlock(struct journal *journal);

bool journal_state_write(struct journal *journal, struct journal_state *state, struct failure *failure);

/* Any rank. Reads the state as it is stored, in which other ranks may have changed the hashes. */
bool journal_state_reread(struct journal *journal, struct journal_state *state, struct failure *failure);

/* Whether the piece at `corner`, or with NULL every piece of the record, is in the file already. */
bool journal_state_covers(const struct journal_state *state, const struct journal_record *record,
                          const uint64_t *corner);

/* Less than, equal to or more than 0, by the places that they have reached. */
int journal_state_compare_marks(const struct journal_mark *a, const struct journal_mark *b);

struct fingerprint {
    uint64_t hash; /* of its addresses, and not of the flags that an opening sets */
    uint64_t end;  /* of the file, as it says */
};

/* All zeros if the bytes, which lie at `offset`, are no superblock. */
struct fingerprint journal_state_fingerprint(const unsigned char *superblock, uint64_t offset);

/* False, with the cause, unless the file that `fd` is open on is as the journals' job left it. */
bool journal_state_fits(const struct journal_state *state, int fd, struct failure *failure);

#endif
