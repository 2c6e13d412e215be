#include "aggregation/exchange/receiver.h"

#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A transfer this large has fragments to itself, which may then need no packing or unpacking. */
#define LONE_TRANSFER_BYTES (32 * KIB)

struct fragment {
    const struct transfer *transfer; /* in which it starts */
    uint64_t skipped;                /* bytes of that transfer before it */
    struct ask ask;
    unsigned char *slot; /* NULL if it is received in its place */
    MPI_Request asked;
    MPI_Request received;
};

/* The part of a list of transfers that has not been asked for. */
struct cursor {
    const struct transfer *transfer;
    const struct transfer *end;
    uint64_t skipped;
};

bool receiver_open(struct receiver *receiver, const struct dataset *dataset, const struct plan *plan,
                   enum flow flow, struct source *source, struct failure *failure)
{
    const struct file *file = dataset->file;
    const size_t others = (size_t)file->team.size - 1;
    const size_t affordable = engine_budget_bytes(&file->settings, FOR_FRAGMENTS) / (2 * FRAGMENT_SLOTS);
    const size_t useful = larger(plan->schedule.chunk_count * dataset->grid.chunk_bytes, LONE_TRANSFER_BYTES);
    const size_t fragment_bytes =
        smaller(smaller(file->settings.fragment_bytes, GIB), larger(4 * KIB, smaller(affordable, useful)));
    struct buffer *memory = &file->engine->fragments;
    size_t claims = 0;

    for (size_t i = 0; i < plan->owned_count; i++)
        claims += plan->owned[i].writers;
    const size_t writers = flow == TO_OWNERS ? claims : plan->delivery_count;
    const size_t owners = flow == TO_OWNERS ? plan->delivery_count : claims;

    *receiver = (struct receiver){0};
    if (!buffer_reserve(memory, others ? 2 * FRAGMENT_SLOTS * fragment_bytes : 0, 0, failure))
        return false;
    receiver->sender = (struct sender){.team = &file->team,
                                       .source = source,
                                       .element_bytes = dataset->grid.element_bytes,
                                       .fragment_bytes = fragment_bytes,
                                       .slots = memory->bytes};
    receiver->slots = memory->bytes + (others ? FRAGMENT_SLOTS * fragment_bytes : 0);

    receiver->writers = failure_calloc(failure, smaller(writers, others), sizeof *receiver->writers);
    return receiver->writers && sender_open(&receiver->sender, smaller(owners, others), failure);
}

void receiver_close(struct receiver *receiver)
{
    sender_close(&receiver->sender);
    free(receiver->writers);
}

void receiver_begin(struct receiver *receiver, size_t round, struct delivery *deliveries,
                    size_t delivery_count, uint64_t claims, struct failure *failure)
{
    /* A writer may be one round ahead of an owner, but not two: the ranks agree in between. */
    const int tag = round % 2 ? TAG_OFFER_ODD : TAG_OFFER_EVEN;

    sender_begin(&receiver->sender, deliveries, delivery_count, tag, failure);
    for (receiver->writer_count = 0; claims > 0;) {
        struct writer *writer = &receiver->writers[receiver->writer_count++];
        MPI_Request request;
        writer->offer = (struct offer){.chunks = claims}; /* ends the loop if MPI fails */
        sender_receive(&receiver->sender, &writer->offer, sizeof writer->offer, MPI_ANY_SOURCE, tag, &request,
                       failure);
        writer->rank = sender_wait(&receiver->sender, &request, failure);
        claims -= writer->offer.chunks;
    }
}

struct piece receiver_take_descriptor(const unsigned char **stream, size_t element_bytes)
{
    struct piece piece = piece_from_descriptor(*stream + sizeof piece.chunk);

    memcpy(&piece.chunk, *stream, sizeof piece.chunk);
    *stream += sizeof piece.chunk + piece_descriptor_bytes(&piece, element_bytes);
    return piece;
}

static bool joins(const struct transfer *previous, const struct transfer *next)
{
    return next->rank == previous->rank && next->position == previous->position + previous->bytes &&
           previous->bytes < LONE_TRANSFER_BYTES && next->bytes < LONE_TRANSFER_BYTES;
}

/* Moves the cursor over one fragment, and gives its size. */
static uint64_t take_fragment(struct cursor *cursor, size_t fragment_bytes)
{
    uint64_t taken = 0;

    do {
        const uint64_t bytes = smaller(cursor->transfer->bytes - cursor->skipped, fragment_bytes - taken);
        taken += bytes;
        cursor->skipped += bytes;
        if (cursor->skipped == cursor->transfer->bytes)
            *cursor = (struct cursor){cursor->transfer + 1, cursor->end, 0};
    } while (taken < fragment_bytes && cursor->transfer < cursor->end &&
             joins(cursor->transfer - 1, cursor->transfer));
    return taken;
}

/* Where the fragment can be received with no unpacking, or NULL. */
static unsigned char *place_of(const struct fragment *fragment, size_t element_bytes)
{
    const struct transfer *transfer = fragment->transfer;
    const struct piece *piece = transfer->piece;

    if (!transfer->in_any_order || fragment->skipped + fragment->ask.bytes > transfer->bytes ||
        (piece && !piece_is_solid(piece)))
        return NULL;
    if (piece)
        TRACE(LOG_UNPACK, "chunk=%" PRIu64 " from=%d position=%" PRIu64 " bytes=%" PRIu64 " in_place=yes",
              piece->chunk, piece->rank, fragment->skipped, fragment->ask.bytes);
    return transfer->to + (piece ? piece->chunk_origin * element_bytes : 0) + fragment->skipped;
}

static void ask_for(struct receiver *receiver, struct fragment *fragment, unsigned char *slot,
                    struct cursor *cursor, struct failure *failure)
{
    const struct sender *sender = &receiver->sender;
    const int rank = cursor->transfer->rank;

    fragment->transfer = cursor->transfer;
    fragment->skipped = cursor->skipped;
    fragment->ask.position = cursor->transfer->position + cursor->skipped;
    fragment->ask.bytes = take_fragment(cursor, sender->fragment_bytes);

    unsigned char *place = place_of(fragment, sender->element_bytes);
    fragment->slot = place ? NULL : slot;
    sender_receive(sender, place ? place : slot, fragment->ask.bytes, rank, TAG_FRAGMENT, &fragment->received,
                   failure);
    sender_send(sender, &fragment->ask, sizeof fragment->ask, rank, TAG_REQUEST, &fragment->asked, failure);
}

static void unpack(const struct fragment *fragment, size_t element_bytes)
{
    const struct transfer *transfer = fragment->transfer;
    uint64_t skipped = fragment->skipped;

    for (size_t done = 0; done < fragment->ask.bytes; transfer++, skipped = 0) {
        const size_t bytes = smaller(transfer->bytes - skipped, fragment->ask.bytes - done);
        if (transfer->piece)
            piece_unpack(transfer->piece, element_bytes, skipped, fragment->slot + done, bytes, transfer->to);
        else
            memcpy(transfer->to + skipped, fragment->slot + done, bytes);
        done += bytes;
    }
}

void receiver_pull(struct receiver *receiver, const struct transfer *transfers, size_t count,
                   struct failure *failure)
{
    struct fragment fragments[FRAGMENT_SLOTS];
    struct cursor cursor = {transfers, count ? transfers + count : transfers, 0};

    for (size_t asked = 0, received = 0; cursor.transfer != cursor.end || received < asked; received++) {
        for (; cursor.transfer != cursor.end && asked < received + FRAGMENT_SLOTS; asked++) {
            const size_t slot = asked % FRAGMENT_SLOTS;
            ask_for(receiver, &fragments[slot], receiver->slots + slot * receiver->sender.fragment_bytes,
                    &cursor, failure);
        }
        struct fragment *oldest = &fragments[received % FRAGMENT_SLOTS];
        sender_wait(&receiver->sender, &oldest->asked, failure);
        sender_wait(&receiver->sender, &oldest->received, failure);
        if (oldest->slot)
            unpack(oldest, receiver->sender.element_bytes);
    }
}

void receiver_end(struct receiver *receiver, struct failure *failure)
{
    static const struct ask done = {0};

    for (size_t i = 0; i < receiver->writer_count; i++) {
        MPI_Request request;
        sender_send(&receiver->sender, &done, sizeof done, receiver->writers[i].rank, TAG_REQUEST, &request,
                    failure);
        sender_wait(&receiver->sender, &request, failure);
    }
    sender_end(&receiver->sender, failure);
}
