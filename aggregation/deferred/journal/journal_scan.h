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
    bool valid;        /* `last` is set, and the chunk was put in the chunk cache */
    struct piece last; /* that was applied; only its chunk, stamp and rank count */
};

/* A sum over a dataset's pending chunks, kept so that only those with new pieces are counted again. */
struct journal_sum {
    uint64_t horizon;  /* it lacks only pieces with later stamps */
    uint64_t identity; /* of what else it depends on */
    uint64_t total;
    struct map terms; /* a uint64_t for the hash of each corner */
};

enum { SUM_OF_BYTES, SUM_OF_NEW_CHUNKS, SUMS };

struct journal_dataset {
    uint64_t shape;
    uint64_t extent[MAX_DIMENSIONS]; /* the largest that its pending writes have seen */
    struct buffer creation;          /* a struct redo, if recovery may have to create it */
    struct journal_sum sums[SUMS];
};

struct journal_totals {
    uint64_t data_bytes;
    uint64_t highest_stamp;
    bool torn; /* an index has ended in part of a record */
};

/* Catches up with all the writes that have returned, on any rank. The functions below need it first. */
bool journal_scan_update(struct journal *journal, struct failure *failure);

/* A struct journal_dataset for each address that has pending writes. */
const struct map *journal_scan_datasets(const struct journal *journal);

/* Enters a dataset among those, with at least that extent; or gives NULL. */
struct journal_dataset *journal_scan_note_extent(struct journal *journal, uint64_t address, uint64_t shape,
                                                 const uint64_t *extent, uint64_t dimensions,
                                                 struct failure *failure);

struct journal_totals journal_scan_totals(const struct journal *journal);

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
