/*
 * Every rank's journal, as a reader sees it. Each index is scanned once, as it grows, and summed up in a
 * Bloom filter for each block of records, so that a read visits only the blocks that may concern it.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_SCAN_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_SCAN_H

#include "aggregation/deferred/journal/journal_window.h"

/* The chunk that was last read alone. Once it is rebuilt, a read applies only the pieces that came since. */
struct journal_memo {
    uint64_t identity; /* of the dataset, its extent and the chunk */
    size_t reads;      /* of it, in a row */
    bool valid;        /* the rest is set */
    struct piece last; /* that was applied; only its chunk, stamp and rank count */
    struct buffer raw;
};

/* Catches up with all the writes that have returned, on any rank. The functions below need it first. */
bool journal_scan_update(struct file *file, struct failure *failure);

/* Whether the dataset at `address`, or with 0 any dataset, has pending writes. */
bool journal_scan_has(const struct journal *journal, uint64_t address);

/* Advances the window, fills it from all ranks, and sorts it. `recent` keeps to records after the mark. */
bool journal_scan_fill(struct journal *journal, struct journal_window *window, bool recent,
                       struct failure *failure);

/*
 * A stamp that leaves about `depth` blocks of the busiest rank's records after it; or 0 if that is more than
 * one part in `share` of every index.
 */
uint64_t journal_scan_horizon(const struct journal *journal, size_t depth, size_t share);

/* Sets the mark after the records that have been scanned. */
void journal_scan_mark(struct journal *journal);

struct journal_memo *journal_scan_memo(struct journal *journal);

/* The source of a window's pieces. */
struct source *journal_scan_source(struct journal *journal);

/* Forgets everything, as it must after a commit. */
void journal_scan_free(struct journal *journal);

#endif
