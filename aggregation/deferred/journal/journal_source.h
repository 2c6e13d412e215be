/* The source of pieces that lie in journals. Such a piece's `in_source` is its struct journal_data. */
#ifndef AGGREGATION_DEFERRED_JOURNAL_JOURNAL_SOURCE_H
#define AGGREGATION_DEFERRED_JOURNAL_JOURNAL_SOURCE_H

#include "aggregation/deferred/journal/journal.h"
#include "aggregation/geometry/piece.h"

struct journal_source {
    struct source source;
    struct journal *journal;
    bool found_damage;
    int fd; /* of this rank's data if it is held for other threads; else -1 */
};

/* For the calling thread, and any rank's pieces. */
struct journal_source journal_source_of(struct journal *journal);

/* For these pieces of this rank's, which any thread may read unless one is packed. */
struct journal_source journal_source_open(struct journal *journal, const struct pieces *pieces);
void journal_source_close(struct journal_source *source);

/* The filters that pack a piece of such elements. False if LZ4 is not to be had. */
bool journal_source_packing(struct pipeline *packing, uint32_t element_bytes);

#endif
