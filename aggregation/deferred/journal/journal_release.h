/* Gives the disk space of committed pieces back while the rest of a journal is still needed. Local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RELEASE_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_RELEASE_H

#include "aggregation/deferred/journal/journal_window.h"

/* It starts zeroed. */
struct journal_release {
    struct journal_data *ranges;
    size_t count;
    size_t capacity;
    uint64_t bytes;
};

/* True if the disk has less room than that beside the journals. */
bool journal_release_is_urgent(const struct journal *journal, uint64_t bytes);

/* Ends a sorted window between chunks, once its data and what is noted come to `bytes`. */
void journal_release_cut(const struct journal_release *release, struct journal_window *window,
                         uint64_t bytes);

/* Notes the pieces of the chunks that the window has finished. If memory is short, they only stay longer. */
void journal_release_note(struct journal_release *release, const struct journal_window *window);

/* Once the state says that they are applied. Empties `release`. */
void journal_release_run(struct journal_release *release, struct journal *journal);

#endif
