/* One call's pieces on their way to this rank's journal. Local. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_APPEND_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_APPEND_H

#include "aggregation/deferred/journal/journal.h"
#include "aggregation/geometry/piece.h"

/* A call's place among the others. */
struct journal_ticket {
    struct journal_chain *chain;
    struct stamp stamp;
};

struct journal_append {
    struct journal *journal;
    const struct dataset *dataset;
    struct journal_ticket ticket;
    struct engine *engine;
    uint64_t data_end; /* of what has been written, whether or not a record lists it yet */
    size_t data_bytes; /* staged, like the next */
    size_t record_bytes;
};

/* Call journal_append_finish() if this succeeds. `path` is the dataset's name, which is kept for the commit.
 */
bool journal_append_begin(struct journal_append *append, const struct dataset *dataset, const char *path,
                          struct failure *failure);

/* At most one piece for each chunk. */
bool journal_append_piece(struct journal_append *append, const struct piece *piece, struct source *source,
                          struct failure *failure);
bool journal_append_stored(struct journal_append *append, uint64_t chunk, uint32_t mask, const void *stored,
                           size_t bytes, struct failure *failure);

/* Lets readers see the pieces; or, if `failure` is set, takes back those that they cannot see yet. */
bool journal_append_finish(struct journal_append *append, struct failure *failure);

/*
 * The same in parts, for pieces that another thread is to add. The calling thread takes the ticket, and
 * outwaits its stamp. The other then uses these two in the place of journal_append_begin() and _finish().
 */
bool journal_append_announce(struct journal_ticket *ticket, const struct dataset *dataset, const char *path,
                             struct failure *failure);
bool journal_append_open(struct journal_append *append, const struct dataset *dataset,
                         struct journal_ticket ticket, struct failure *failure);
bool journal_append_close(struct journal_append *append, struct failure *failure);

#endif
