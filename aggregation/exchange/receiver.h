/* The owner's side of the exchange: it collects the writers' offers, and pulls from their streams. */
#ifndef AGGREGATION_EXCHANGE_RECEIVER_H
#define AGGREGATION_EXCHANGE_RECEIVER_H

#include "aggregation/exchange/sender.h"

/* A range of a writer's stream, and where it goes. */
struct transfer {
    int rank;
    bool in_any_order; /* no other transfer writes the same bytes */
    uint64_t position;
    uint64_t bytes;
    unsigned char *to;
    const struct piece *piece; /* the range is its data, and `to` its raw chunk; or NULL for plain bytes */
};

struct channel {
    struct supply supply;
    unsigned char *slots;
    struct writer {
        int rank;
        struct offer offer;
    } * writers; /* those that have made an offer in this round */
    size_t writer_count;
};

/* `memory` is for the fragments, and outlives the channel. Call channel_close() whatever the result. */
bool channel_open(struct channel *channel, const struct dataset *dataset, const struct plan *plan,
                  struct source *source, struct buffer *memory, struct failure *failure);
void channel_close(struct channel *channel);

/*
 * Every rank calls channel_begin() and channel_end() in every round, failed or not, but talks only to
 * the ranks with which it shares chunks. `claims` is the sum, over this rank's chunks, of their other
 * writers.
 */
void channel_begin(struct channel *channel, size_t round, struct route *routes, size_t route_count,
                   uint64_t claims, struct failure *failure);

/* The transfers take effect in order. */
void channel_pull(struct channel *channel, const struct transfer *transfers, size_t count,
                  struct failure *failure);

void channel_end(struct channel *channel, struct failure *failure);

#endif
