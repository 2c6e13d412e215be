/*
 * The writer's side of the exchange. In each round it offers every owner one stream, the descriptors of
 * its pieces and then their data, and sends whatever parts the owner asks for until the owner is done.
 * An owner posts its receive before it asks, so no send can wait on another, and memory stays bounded.
 */
#ifndef AGGREGATION_EXCHANGE_SENDER_H
#define AGGREGATION_EXCHANGE_SENDER_H

#include "aggregation/plan/plan.h"

/* Fragments in flight from one rank, and to one rank. */
enum { FRAGMENT_SLOTS = 4 };

struct offer {
    uint64_t chunks;
    uint64_t descriptor_bytes; /* each descriptor follows its chunk's index; 0 if the writer has failed */
};

/* With `bytes` 0, it says that the owner is done. */
struct ask {
    uint64_t position;
    uint64_t bytes;
};

struct sender {
    const struct team *team;
    struct source *source;
    size_t element_bytes;
    size_t fragment_bytes;
    unsigned char *slots; /* FRAGMENT_SLOTS fragments */

    struct stream *streams; /* in order of owner */
    size_t stream_count;
    size_t open_streams;
    struct buffer descriptors;

    struct ask ask;
    int asker; /* NO_RANK unless `ask` awaits a free slot */
    MPI_Request requests[FRAGMENT_SLOTS + 2];
};

/* The first five fields are set and the rest zeroed. Room for streams to `owners` ranks at a time. */
bool sender_open(struct sender *sender, size_t owners, struct failure *failure);
void sender_close(struct sender *sender);

/*
 * Offers the pieces of a round's deliveries that other ranks own. Here and below a failure is recorded,
 * and the conversation goes on to its end.
 */
void sender_begin(struct sender *sender, struct delivery *deliveries, size_t count, int offer_tag,
                  struct failure *failure);

/* MPI_Isend and MPI_Irecv of bytes. After a failure `request` is null, and so is not waited for. */
void sender_send(const struct sender *sender, const void *data, size_t bytes, int rank, int tag,
                 MPI_Request *request, struct failure *failure);
void sender_receive(const struct sender *sender, void *data, size_t bytes, int rank, int tag,
                    MPI_Request *request, struct failure *failure);

/* Answers owners until `awaited` completes, and gives the rank at its other end. */
int sender_wait(struct sender *sender, MPI_Request *awaited, struct failure *failure);

/* Answers owners until all are done. */
void sender_end(struct sender *sender, struct failure *failure);

#endif
