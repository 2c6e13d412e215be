/* Step 3 of a write: owners gather the pieces of their chunks, over the old contents where those still count.
 */
#ifndef AGGREGATION_EXCHANGE_EXCHANGE_H
#define AGGREGATION_EXCHANGE_EXCHANGE_H

#include "aggregation/exchange/receiver.h"
#include "aggregation/exchange/round.h"

struct exchange {
    struct write *write;
    struct receiver receiver;
    size_t next_delivery;

    /* Of the present round. */
    struct round *round;
    struct transfer *transfers;
    size_t transfer_count;
    size_t transfer_capacity;
};

/* Local. `exchange` starts zeroed. Call exchange_close() whatever the result. */
bool exchange_open(struct exchange *exchange, struct write *write, struct failure *failure);
void exchange_close(struct exchange *exchange);

/* Every rank calls it for every round in order, failed or not. A failure is this rank's alone. */
void exchange_round(struct exchange *exchange, struct round *round, struct failure *failure);

/*
 * After the exchange: sets up a builder that holds all of the record's pieces. `room` is as for a builder,
 * and is used unless the exchange has assembled the chunk in its own.
 */
bool exchange_complete_chunk(struct builder *builder, struct write *write, const struct chunk_record *record,
                             unsigned worker, void *room, struct failure *failure);

#endif
