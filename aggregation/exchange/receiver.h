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
    const struct piece *first_of_chunk; /* NULL unless the order of `piece` is in doubt */
};

struct receiver {
    struct sender sender;
    unsigned char *slots;
    struct writer {
        int rank;
        struct offer offer;
    } * writers; /* those that have made an offer in this round */
    size_t writer_count;
};

/* A read also has the plan's owners send, and the other ranks pull. Only one flow is under way at a time. */
enum flow { TO_OWNERS, FROM_OWNERS };

/* Call receiver_close() whatever the result. */
bool receiver_open(struct receiver *receiver, const struct dataset *dataset, const struct plan *plan,
                   enum flow flow, struct source *source, struct failure *failure);
void receiver_close(struct receiver *receiver);

/*
 * Every rank calls receiver_begin() and receiver_end() in every round, failed or not, but talks only to
 * the ranks with which it shares chunks. `claims` is the sum, over this rank's chunks, of their other
 * writers.
 */
void receiver_begin(struct receiver *receiver, size_t round, struct delivery *deliveries,
                    size_t delivery_count, uint64_t claims, struct failure *failure);

/* The next piece among the descriptors that a stream starts with. It points into them. */
struct piece receiver_take_descriptor(const unsigned char **stream, size_t element_bytes);

/* The transfers take effect in order. */
void receiver_pull(struct receiver *receiver, const struct transfer *transfers, size_t count,
                   struct failure *failure);

void receiver_end(struct receiver *receiver, struct failure *failure);

#endif
