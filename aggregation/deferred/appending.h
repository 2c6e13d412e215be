/* Pieces enter the journal: whole chunks are filtered on the way, and the rest goes as it is. Local. */
#ifndef AGGREGATION_DEFERRED_APPENDING_H
#define AGGREGATION_DEFERRED_APPENDING_H

#include "aggregation/deferred/journal/journal_append.h"

/* The extent may grow before the commit, so what counts is all that the chunk could ever hold. */
bool appending_is_whole(const struct grid *grid, const struct piece *piece);

/* `mark` is the time from which the dataset's tally has yet to be charged. */
void appending_add(struct journal_append *append, const struct pieces *pieces, struct source *source,
                   uint64_t *mark, struct failure *failure);

#endif
