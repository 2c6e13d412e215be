/*
 * As many of a dataset's pending pieces as fit in a share of BUFFER, the first in order of application
 * from some point on. Each window takes one pass over the records, which may come in any order.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_WINDOW_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_WINDOW_H

#include "aggregation/deferred/journal/journal.h"
#include "aggregation/geometry/piece.h"

/* It starts zeroed but for its first fields. Of `start` and `end`, only chunk, stamp and rank count. */
struct journal_window {
    const struct dataset *dataset;
    const struct pieces *wanted; /* in order of chunk: only their chunks are of interest. NULL for all. */
    uint64_t horizon;            /* only records with a later stamp are of interest */

    struct piece start;
    struct piece end;     /* the first that is left for later */
    struct pieces pieces; /* for journal_source.h */
    size_t bytes;
};

/* Empties the window, and makes it start where it ended. */
void journal_window_advance(struct journal_window *window);

/* False if the record's corners cannot be those of the dataset's chunks. */
bool journal_window_accepts(const struct journal_window *window, const struct journal_record *record,
                            struct failure *failure);

/* Takes what belongs in the window from one of the dataset's records. */
bool journal_window_offer(struct journal_window *window, const struct journal_record *record, int rank,
                          struct failure *failure);

/* After the last offer: sorts the pieces, and drops those that a later one overwrites wholly. */
void journal_window_sort(struct journal_window *window);

/* Ends a sorted window earlier. */
void journal_window_cut(struct journal_window *window, uint64_t chunk, uint64_t stamp, int rank);

static inline bool journal_window_is_last(const struct journal_window *window)
{
    return window->end.chunk == UINT64_MAX;
}

void journal_window_free(struct journal_window *window);

#endif
