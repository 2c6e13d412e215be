#include "aggregation/exchange/sender.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

#define ACTION "exchanging pieces"

/* After the sends of the slots in `requests`. */
enum { NEXT_ASK = FRAGMENT_SLOTS, AWAITED, REQUESTS };

struct stream {
    int owner;
    const struct delivery *deliveries;
    size_t delivery_count;
    size_t descriptors_offset;
    struct offer offer;
    MPI_Request offered;
};

bool sender_open(struct sender *sender, size_t owners, struct failure *failure)
{
    sender->asker = NO_RANK;
    for (size_t i = 0; i < REQUESTS; i++)
        sender->requests[i] = mpi.request_null;
    sender->streams = failure_calloc(failure, owners, sizeof *sender->streams);
    return sender->streams != NULL;
}

void sender_close(struct sender *sender)
{
    free(sender->streams);
    buffer_free(&sender->descriptors);
}

void sender_send(const struct sender *sender, const void *data, size_t bytes, int rank, int tag,
                 MPI_Request *request, struct failure *failure)
{
    if (!real_mpi_check(mpi.Isend(data, (int)bytes, mpi.byte, rank, tag, sender->team->comm, request), ACTION,
                        failure))
        *request = mpi.request_null;
}

void sender_receive(const struct sender *sender, void *data, size_t bytes, int rank, int tag,
                    MPI_Request *request, struct failure *failure)
{
    if (!real_mpi_check(mpi.Irecv(data, (int)bytes, mpi.byte, rank, tag, sender->team->comm, request), ACTION,
                        failure))
        *request = mpi.request_null;
}

static void listen(struct sender *sender, struct failure *failure)
{
    if (sender->open_streams > 0)
        sender_receive(sender, &sender->ask, sizeof sender->ask, MPI_ANY_SOURCE, TAG_REQUEST,
                       &sender->requests[NEXT_ASK], failure);
}

/* Gives the bytes of all the descriptors. */
static size_t lay_out_streams(struct sender *sender, struct delivery *deliveries, size_t count)
{
    struct stream *stream = NULL;
    size_t descriptor_bytes = 0;
    uint64_t position = 0;

    sender->stream_count = 0;
    for (struct delivery *delivery = deliveries; delivery < deliveries + count; delivery++) {
        if (delivery->owner == sender->team->rank)
            continue;
        if (!stream || stream->owner != delivery->owner) {
            stream = &sender->streams[sender->stream_count++];
            *stream = (struct stream){
                .owner = delivery->owner, .deliveries = delivery, .descriptors_offset = descriptor_bytes};
            position = 0;
        }
        const size_t bytes =
            sizeof(uint64_t) + piece_descriptor_bytes(delivery->piece, sender->element_bytes);
        stream->delivery_count++;
        stream->offer.chunks += delivery->opens_chunk;
        stream->offer.descriptor_bytes += bytes;
        descriptor_bytes += bytes;
        delivery->position = position;
        position += delivery->piece->bytes;
    }
    return descriptor_bytes;
}

static void describe(const struct sender *sender, const struct stream *stream)
{
    unsigned char *out = sender->descriptors.bytes + stream->descriptors_offset;

    for (size_t i = 0; i < stream->delivery_count; i++) {
        const struct piece *piece = stream->deliveries[i].piece;
        out = mempcpy(out, &piece->chunk, sizeof piece->chunk);
        piece_to_descriptor(piece, sender->element_bytes, out);
        out += piece_descriptor_bytes(piece, sender->element_bytes);
    }
}

void sender_begin(struct sender *sender, struct delivery *deliveries, size_t count, int offer_tag,
                  struct failure *failure)
{
    const size_t descriptor_bytes = lay_out_streams(sender, deliveries, count);
    const bool able = !failure->failed && buffer_reserve(&sender->descriptors, descriptor_bytes, 0, failure);

    for (size_t i = 0; i < sender->stream_count; i++) {
        struct stream *stream = &sender->streams[i];
        if (able)
            describe(sender, stream);
        else
            stream->offer.descriptor_bytes = 0;
        sender_send(sender, &stream->offer, sizeof stream->offer, stream->owner, offer_tag, &stream->offered,
                    failure);
    }
    sender->open_streams = sender->stream_count;
    listen(sender, failure);
}

static int compare_owner(const void *owner, const void *stream)
{
    return *(const int *)owner - ((const struct stream *)stream)->owner;
}

static int compare_position(const void *key, const void *item)
{
    const uint64_t position = *(const uint64_t *)key;
    const struct delivery *delivery = item;
    return position < delivery->position ? -1 : position >= delivery->position + delivery->piece->bytes;
}

/* The bytes that were asked for: where they already lie, or else packed into `slot`. */
static const void *fragment_for(struct sender *sender, unsigned char *slot, struct failure *failure)
{
    const struct stream *stream =
        bsearch(&sender->asker, sender->streams, sender->stream_count, sizeof *stream, compare_owner);
    if (sender->ask.position < stream->offer.descriptor_bytes)
        return sender->descriptors.bytes + stream->descriptors_offset + sender->ask.position;

    const uint64_t position = sender->ask.position - stream->offer.descriptor_bytes;
    const struct delivery *delivery =
        bsearch(&position, stream->deliveries, stream->delivery_count, sizeof *delivery, compare_position);
    uint64_t skipped = position - delivery->position;
    const char *whole = skipped + sender->ask.bytes <= delivery->piece->bytes
                            ? piece_peek(delivery->piece, sender->source)
                            : NULL;
    if (whole)
        return whole + skipped;

    for (size_t done = 0; done < sender->ask.bytes && !failure->failed; delivery++, skipped = 0) {
        const size_t bytes = smaller(sender->ask.bytes - done, delivery->piece->bytes - skipped);
        sender->source->read(sender->source, delivery->piece, skipped, slot + done, bytes, failure);
        done += bytes;
    }
    return slot;
}

/* Deals with the ask in hand, unless it needs a slot and none is free. */
static void answer(struct sender *sender, struct failure *failure)
{
    if (sender->ask.bytes == 0) {
        sender->open_streams--;
    } else {
        size_t slot = 0;
        while (slot < FRAGMENT_SLOTS && sender->requests[slot] != mpi.request_null)
            slot++;
        if (slot == FRAGMENT_SLOTS)
            return;
        sender_send(sender, fragment_for(sender, sender->slots + slot * sender->fragment_bytes, failure),
                    sender->ask.bytes, sender->asker, TAG_FRAGMENT, &sender->requests[slot], failure);
    }
    sender->asker = NO_RANK;
    listen(sender, failure);
}

int sender_wait(struct sender *sender, MPI_Request *awaited, struct failure *failure)
{
    MPI_Status status = {0};
    int index = 0;

    sender->requests[AWAITED] = *awaited;
    *awaited = mpi.request_null;
    while (index != AWAITED && index != MPI_UNDEFINED &&
           real_mpi_check(mpi.Waitany(REQUESTS, sender->requests, &index, &status), ACTION, failure)) {
        if (index == NEXT_ASK)
            sender->asker = status.MPI_SOURCE;
        if (sender->asker != NO_RANK)
            answer(sender, failure);
    }
    return status.MPI_SOURCE;
}

void sender_end(struct sender *sender, struct failure *failure)
{
    MPI_Request nothing = mpi.request_null;

    if (sender->stream_count > 0)
        sender_wait(sender, &nothing, failure);
    for (size_t i = 0; i < sender->stream_count; i++)
        real_mpi_check(mpi.Wait(&sender->streams[i].offered, MPI_STATUS_IGNORE), ACTION, failure);
}
