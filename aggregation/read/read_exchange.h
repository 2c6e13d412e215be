/*
 * One round of a shared read: the exchange of a write, there and back. The readers tell each owner which
 * pieces they want and where those chunks lie, the owners decode, and the readers pull their pieces.
 */
#ifndef AGGREGATION_READ_READ_EXCHANGE_H
#define AGGREGATION_READ_READ_EXCHANGE_H

#include "aggregation/exchange/receiver.h"
#include "aggregation/read/reading.h"

struct read_exchange {
    struct reading *reading;
    struct plan plan;     /* of `orders` */
    struct pieces orders; /* a copy of the piece of each of the reading's wanted chunks */
    struct exchange_source {
        struct source source;
        struct read_exchange *exchange;
    } extents, data;
    struct receiver inward, outward; /* for the orders, and for the pieces */
    size_t next_delivery;

    /* Of the present round. */
    struct wanted_chunk *owned; /* in order of chunk */
    size_t owned_count;
    struct pieces served; /* the other ranks', in order of rank; source_origin is a place in `owned` */
    struct delivery *replies;
    size_t reply_capacity;
    struct transfer *transfers; /* room for one for each reader, and for each of this rank's pieces */
};

/* Local, once the first three fields are set and the rest zeroed. Call read_exchange_close() whatever the
 * result.
 */
bool read_exchange_open(struct read_exchange *exchange, struct failure *failure);
void read_exchange_close(struct read_exchange *exchange);

/*
 * Collective, for each round in order. False on every rank, with `failure` agreed, if any has failed by the
 * time that the chunks are decoded. A later failure is this rank's alone.
 */
bool read_exchange_round(struct read_exchange *exchange, size_t round, struct failure *failure);

#endif
