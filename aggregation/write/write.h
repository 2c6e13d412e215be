/* One collective write, from pieces to bytes in the file. One call runs at a time in a process. */
#ifndef AGGREGATION_WRITE_WRITE_H
#define AGGREGATION_WRITE_WRITE_H

#include "aggregation/exchange/round.h"
#include "aggregation/request/request.h"

/*
 * Every function here is collective, and gives the same result on every rank, with `failure` agreed.
 * A rank whose `failure` is already set calls it all the same, and makes it fail everywhere; that
 * rank's dataset needs only its first five fields.
 */

/* H5Dwrite. Sets the transfer list's properties that tell how the write was done. */
bool write_collectively(struct dataset *dataset, const struct arguments *arguments, struct failure *failure);

/*
 * Steps 2 to 6 for this rank's `pieces`, which are in the order of piece_compare() and cut for the present
 * grid. If it fails, each chunk is as it was or has all its pieces applied.
 */
bool write_pieces(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                  hid_t transfer_list, struct failure *failure);

/* Does something else with the chunks that a rank owns in a round, in the place of steps 4 to 6. Local. */
struct round_consumer {
    bool (*consume)(struct round_consumer *consumer, struct write *write, const struct round *round,
                    struct failure *failure);
};

/* Steps 2 and 3 alone, which leave the file as it is. */
bool write_to_owners(struct dataset *dataset, const struct pieces *pieces, struct source *source,
                     struct round_consumer *consumer, struct failure *failure);

#endif
