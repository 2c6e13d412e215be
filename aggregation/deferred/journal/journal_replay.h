/*
 * This rank's records of one dataset, window by window, for a commit. A first pass notes the range of
 * pieces in each stretch of the chain, so that a window reads only the stretches that reach into it.
 */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_REPLAY_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_REPLAY_H

#include "aggregation/deferred/journal/journal_window.h"

struct journal_replay {
    struct journal_window window;
    struct stretch *stretches; /* newest first */
    size_t stretch_count;
    struct buffer records;
    struct journal_link loaded; /* the part of the index that `records` holds */
};

/* Call journal_replay_close() whatever the result. It also accepts a replay that is all zeros. */
bool journal_replay_open(struct journal_replay *replay, const struct dataset *dataset,
                         struct failure *failure);
void journal_replay_close(struct journal_replay *replay);

/* Advances the window, fills it and sorts it. */
bool journal_replay_fill(struct journal_replay *replay, struct failure *failure);

#endif
