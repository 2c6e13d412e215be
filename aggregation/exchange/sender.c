#include "aggregation/exchange/sender.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

#define ACTION "exchanging pieces"

/* After the sends of the slots in `requests`. */
enum { NEXT_ASK = FRAGMENT_SLOTS, AWAITED, REQUESTS };

struct stream {
    int owner;
    const struct route *routes;
    size_t route_count;
    size_t descriptors_offset;
    struct offer offer;
    MPI_Request offered;
};

bool supply_open(struct supply *supply, size_t owners, struct failure *failure)
{
    supply->asker = NO_RANK;
    for (size_t i = 0; i < REQUESTS; i++)
        supply->requests[i] = mpi.request_null;
    supply->streams = failure_calloc(failure, owners, sizeof *supply->streams);
    return supply->streams != NULL;
}

void supply_close(struct supply *supply)
{
    free(supply->streams);
    buffer_free(&supply->descriptors);
}

void supply_send(const struct supply *supply, const void *data, size_t bytes, int rank, int tag,
                 MPI_Request *request, struct failure *failure)
{
    if (!real_mpi_check(mpi.Isend(data, (int)bytes, mpi.byte, rank, tag, supply->team->comm, request), ACTION,
                        failure))
        *request = mpi.request_null;
}

void supply_receive(const struct supply *supply, void *data, size_t bytes, int rank, int tag,
                    MPI_Request *request, struct failure *failure)
{
    if (!real_mpi_check(mpi.Irecv(data, (int)bytes, mpi.byte, rank, tag, supply->team->comm, request), ACTION,
                        failure))
        *request = mpi.request_null;
}

static void listen(struct supply *supply, struct failure *failure)
{
    if (supply->open_streams > 0)
        supply_receive(supply, &supply->ask, sizeof supply->ask, MPI_ANY_SOURCE, TAG_REQUEST,
                       &supply->requests[NEXT_ASK], failure);
}

/* Gives the bytes of all the descriptors. */
static size_t lay_out_streams(struct supply *supply, struct route *routes, size_t count)
{
    struct stream *stream = NULL;
    size_t descriptor_bytes = 0;
    uint64_t position = 0;

    supply->stream_count = 0;
    for (struct route *route = routes; route < routes + count; route++) {
        if (route->owner == supply->team->rank)
            continue;
        if (!stream || stream->owner != route->owner) {
            stream = &supply->streams[supply->stream_count++];
            *stream = (struct stream){
                .owner = route->owner, .routes = route, .descriptors_offset = descriptor_bytes};
            position = 0;
        }
        const size_t bytes = sizeof(uint64_t) + piece_descriptor_bytes(route->piece, supply->element_bytes);
        stream->route_count++;
        stream->offer.chunks += route->opens_chunk;
        stream->offer.descriptor_bytes += bytes;
        descriptor_bytes += bytes;
        route->position = position;
        position += route->piece->bytes;
    }
    return descriptor_bytes;
}

static void describe(const struct supply *supply, const struct stream *stream)
{
    unsigned char *out = supply->descriptors.bytes + stream->descriptors_offset;

    for (size_t i = 0; i < stream->route_count; i++) {
        const struct piece *piece = stream->routes[i].piece;
        out = mempcpy(out, &piece->chunk, sizeof piece->chunk);
        piece_to_descriptor(piece, supply->element_bytes, out);
        out += piece_descriptor_bytes(piece, supply->element_bytes);
    }
}

void supply_begin(struct supply *supply, struct route *routes, size_t count, int offer_tag,
                  struct failure *failure)
{
    const size_t descriptor_bytes = lay_out_streams(supply, routes, count);
    const bool able = !failure->failed && buffer_reserve(&supply->descriptors, descriptor_bytes, 0, failure);

    for (size_t i = 0; i < supply->stream_count; i++) {
        struct stream *stream = &supply->streams[i];
        if (able)
            describe(supply, stream);
        else
            stream->offer.descriptor_bytes = 0;
        supply_send(supply, &stream->offer, sizeof stream->offer, stream->owner, offer_tag, &stream->offered,
                    failure);
    }
    supply->open_streams = supply->stream_count;
    listen(supply, failure);
}

static int compare_owner(const void *owner, const void *stream)
{
    return *(const int *)owner - ((const struct stream *)stream)->owner;
}

static int compare_position(const void *key, const void *item)
{
    const uint64_t position = *(const uint64_t *)key;
    const struct route *route = item;
    return position < route->position ? -1 : position >= route->position + route->piece->bytes;
}

/* The bytes that were asked for: where they already lie, or else packed into `slot`. */
static const void *fragment_for(struct supply *supply, unsigned char *slot, struct failure *failure)
{
    const struct stream *stream =
        bsearch(&supply->asker, supply->streams, supply->stream_count, sizeof *stream, compare_owner);
    if (supply->ask.position < stream->offer.descriptor_bytes)
        return supply->descriptors.bytes + stream->descriptors_offset + supply->ask.position;

    const uint64_t position = supply->ask.position - stream->offer.descriptor_bytes;
    const struct route *route =
        bsearch(&position, stream->routes, stream->route_count, sizeof *route, compare_position);
    uint64_t skipped = position - route->position;
    const char *whole =
        skipped + supply->ask.bytes <= route->piece->bytes ? piece_peek(route->piece, supply->source) : NULL;
    if (whole)
        return whole + skipped;

    for (size_t done = 0; done < supply->ask.bytes && !failure->failed; route++, skipped = 0) {
        const size_t bytes = smaller(supply->ask.bytes - done, route->piece->bytes - skipped);
        supply->source->read(supply->source, route->piece, skipped, slot + done, bytes, failure);
        done += bytes;
    }
    return slot;
}

/* Deals with the ask in hand, unless it needs a slot and none is free. */
static void answer(struct supply *supply, struct failure *failure)
{
    if (supply->ask.bytes == 0) {
        supply->open_streams--;
    } else {
        size_t slot = 0;
        while (slot < FRAGMENT_SLOTS && supply->requests[slot] != mpi.request_null)
            slot++;
        if (slot == FRAGMENT_SLOTS)
            return;
        supply_send(supply, fragment_for(supply, supply->slots + slot * supply->fragment_bytes, failure),
                    supply->ask.bytes, supply->asker, TAG_FRAGMENT, &supply->requests[slot], failure);
    }
    supply->asker = NO_RANK;
    listen(supply, failure);
}

int supply_wait(struct supply *supply, MPI_Request *awaited, struct failure *failure)
{
    MPI_Status status = {0};
    int index = 0;

    supply->requests[AWAITED] = *awaited;
    *awaited = mpi.request_null;
    while (index != AWAITED && index != MPI_UNDEFINED &&
           real_mpi_check(mpi.Waitany(REQUESTS, supply->requests, &index, &status), ACTION, failure)) {
        if (index == NEXT_ASK)
            supply->asker = status.MPI_SOURCE;
        if (supply->asker != NO_RANK)
            answer(supply, failure);
    }
    return status.MPI_SOURCE;
}

void supply_end(struct supply *supply, struct failure *failure)
{
    MPI_Request nothing = mpi.request_null;

    supply_wait(supply, &nothing, failure);
    for (size_t i = 0; i < supply->stream_count; i++)
        real_mpi_check(mpi.Wait(&supply->streams[i].offered, MPI_STATUS_IGNORE), ACTION, failure);
}
