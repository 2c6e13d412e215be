#include "aggregation/read/read_exchange.h"

#include "aggregation/geometry/convertor.h"
#include "aggregation/plan/owners.h"
#include "aggregation/read/decode_step.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct read_exchange *exchange_of(const struct source *source)
{
    return ((const struct exchange_source *)source)->exchange;
}

static const struct wanted_chunk *wanted_by(const struct read_exchange *exchange, const struct piece *order)
{
    return &exchange->reading->wanted[order - exchange->orders.items];
}

/* The data of an order is its chunk's extent. So an owner looks up no chunk that it has not itself selected.
 */
static bool read_extent(struct source *source, const struct piece *order, uint64_t position, void *out,
                        size_t bytes, struct failure *failure)
{
    (void)failure;
    memcpy(out, (const char *)&wanted_by(exchange_of(source), order)->extent + position, bytes);
    return true;
}

static bool read_data(struct source *source, const struct piece *piece, uint64_t position, void *out,
                      size_t bytes, struct failure *failure)
{
    const struct read_exchange *exchange = exchange_of(source);
    struct convertor convertor =
        convertor_make(piece->in_chunk, piece->chunk_origin, exchange->reading->dataset->grid.element_bytes);

    (void)failure;
    convertor_seek(&convertor, position);
    convertor_pack(&convertor, exchange->owned[piece->source_origin].raw, out, bytes);
    return true;
}

static const void *peek_data(const struct source *source, const struct piece *piece)
{
    const struct read_exchange *exchange = exchange_of(source);

    return piece_is_solid(piece) ? exchange->owned[piece->source_origin].raw +
                                       piece->chunk_origin * exchange->reading->dataset->grid.element_bytes
                                 : NULL;
}

bool read_exchange_open(struct read_exchange *exchange, struct failure *failure)
{
    const struct dataset *dataset = exchange->reading->dataset;
    const struct plan *plan = &exchange->plan;

    for (size_t i = 0; i < exchange->orders.count; i++)
        exchange->orders.items[i].bytes = sizeof(struct extent);
    exchange->extents = (struct exchange_source){{.read = read_extent}, exchange};
    exchange->data = (struct exchange_source){{.read = read_data, .peek = peek_data}, exchange};
    exchange->owned = failure_calloc(failure, plan->schedule.round_chunks, sizeof *exchange->owned);
    exchange->transfers = failure_calloc(
        failure, larger((size_t)dataset->file->team.size, plan->delivery_count), sizeof *exchange->transfers);
    return !failure->failed &&
           receiver_open(&exchange->inward, dataset, plan, TO_OWNERS, &exchange->extents.source, failure) &&
           receiver_open(&exchange->outward, dataset, plan, FROM_OWNERS, &exchange->data.source, failure);
}

void read_exchange_close(struct read_exchange *exchange)
{
    receiver_close(&exchange->inward);
    receiver_close(&exchange->outward);
    pieces_free(&exchange->served);
    free(exchange->owned);
    free(exchange->replies);
    free(exchange->transfers);
}

static int compare_chunk(const void *chunk, const void *wanted)
{
    return compare(*(const uint64_t *)chunk, ((const struct wanted_chunk *)wanted)->chunk);
}

static struct wanted_chunk *find_owned(const struct read_exchange *exchange, uint64_t chunk)
{
    return bsearch(&chunk, exchange->owned, exchange->owned_count, sizeof *exchange->owned, compare_chunk);
}

/* Gives the number of orders to expect from other ranks. */
static uint64_t list_owned(struct read_exchange *exchange, size_t round, const struct delivery *deliveries,
                           size_t delivery_count)
{
    const struct dataset *dataset = exchange->reading->dataset;
    const struct schedule *schedule = &exchange->plan.schedule;
    const int rank = dataset->file->team.rank;
    uint64_t orders = 0;

    exchange->owned_count = schedule_part(schedule, rank, round).count;
    for (size_t i = 0; i < exchange->owned_count; i++) {
        const struct claim *claim = &exchange->plan.owned[round * schedule->round_chunks + i];
        const uint64_t whole_bytes =
            grid_elements_inside(&dataset->grid, claim->chunk, dataset->grid.extent) *
            dataset->grid.element_bytes;
        exchange->owned[i] = (struct wanted_chunk){.chunk = claim->chunk,
                                                   .is_worth_keeping = claim->bytes != whole_bytes &&
                                                                       claim->largest[0].bytes < whole_bytes};
        orders += claim->writers;
        LOG(LOG_READ,
            "dataset=%s step=own chunk=%" PRIu64 " why=%s readers=%" PRIu32 " bytes=%" PRIu64 " round=%zu",
            dataset->label, claim->chunk, owners_reason(claim, rank), claim->writers, claim->bytes, round);
    }
    for (const struct delivery *delivery = deliveries; delivery < deliveries + delivery_count; delivery++)
        if (delivery->owner == rank) {
            struct wanted_chunk *owned = find_owned(exchange, delivery->piece->chunk);
            owned->piece = wanted_by(exchange, delivery->piece)->piece;
            owned->extent = wanted_by(exchange, delivery->piece)->extent;
            orders--;
        }
    return orders;
}

/* A reader's stream is its descriptors, and then as many extents. */
static bool take_orders(struct read_exchange *exchange, const struct writer *reader,
                        const unsigned char *stream, struct failure *failure)
{
    const size_t element_bytes = exchange->reading->dataset->grid.element_bytes;
    const struct extent *extents = (const struct extent *)(stream + reader->offer.descriptor_bytes);

    for (uint64_t i = 0; i < reader->offer.chunks; i++) {
        struct piece piece = receiver_take_descriptor(&stream, element_bytes);
        struct wanted_chunk *owned = find_owned(exchange, piece.chunk);
        owned->extent = extents[i];
        piece.rank = reader->rank;
        piece.bytes = piece.in_chunk->elements * element_bytes;
        piece.source_origin = (uint64_t)(owned - exchange->owned);
        if (!pieces_add(&exchange->served, &piece, failure))
            return false;
    }
    return true;
}

static int compare_ranks(const void *a, const void *b)
{
    return ((const struct writer *)a)->rank - ((const struct writer *)b)->rank;
}

/* False also if a reader has failed, which is for the ranks to agree on. */
static bool collect_orders(struct read_exchange *exchange, struct failure *failure)
{
    struct receiver *inward = &exchange->inward;

    qsort(inward->writers, inward->writer_count, sizeof *inward->writers, compare_ranks);
    for (const struct writer *reader = inward->writers; reader < inward->writers + inward->writer_count;
         reader++) {
        const uint64_t first_bytes = reader->offer.descriptor_bytes;
        const uint64_t extent_bytes = reader->offer.chunks * sizeof(struct extent);
        unsigned char *to = first_bytes > 0
                                ? arena_allocate(&exchange->served.arena, first_bytes + extent_bytes, failure)
                                : NULL;
        if (!to)
            return false;
        receiver_pull(inward, &(struct transfer){reader->rank, true, 0, first_bytes, .to = to}, 1, failure);
        receiver_pull(
            inward, &(struct transfer){reader->rank, true, first_bytes, extent_bytes, .to = to + first_bytes},
            1, failure);
        if (failure->failed || !take_orders(exchange, reader, to, failure))
            return false;
    }
    if (!MEMORY_GROW(&exchange->replies, &exchange->reply_capacity, exchange->served.count + 1, failure))
        return false;
    for (size_t i = 0; i < exchange->served.count; i++)
        exchange->replies[i] =
            (struct delivery){&exchange->served.items[i], 0, exchange->served.items[i].rank, true, 0};
    return true;
}

/* For pieces that lie in the program's buffer as they come, but for their strides. */
static void pull_in_place(struct read_exchange *exchange, size_t count, struct failure *failure)
{
    const struct request *request = exchange->reading->request;

    for (size_t i = 0; i < count; i++) {
        struct piece *order = (struct piece *)exchange->transfers[i].piece;
        order->in_chunk = order->in_source;
        order->chunk_origin = request->memory_origin + order->source_origin;
        exchange->transfers[i].to = (unsigned char *)request->buffer;
    }
    receiver_pull(&exchange->outward, exchange->transfers, count, failure);
}

/* For the others, which arrive packed, a few at a time. */
static void pull_and_deliver(struct read_exchange *exchange, size_t count, struct failure *failure)
{
    struct reading *reading = exchange->reading;
    struct buffer *packed = reading->dataset->file->engine->fetched;
    struct transfer *transfers = exchange->transfers;

    for (size_t first = 0, end = 0; first < count && !failure->failed; first = end) {
        const struct piece *orders[64];
        size_t bytes = 0;
        while (end < count && end - first < COUNT_OF(orders) &&
               bytes < exchange->outward.sender.fragment_bytes)
            bytes += transfers[end++].bytes;
        if (!buffer_reserve(packed, bytes, 0, failure))
            return;
        for (size_t i = end; i-- > first;) {
            orders[i - first] = transfers[i].piece;
            transfers[i].piece = NULL;
            transfers[i].to = packed->bytes + (bytes -= transfers[i].bytes);
        }
        receiver_pull(&exchange->outward, transfers + first, end - first, failure);
        for (size_t i = first; i < end && !failure->failed; i++)
            request_deliver_packed(reading->request, orders[i - first], transfers[i].to, failure);
    }
}

/* An owner's stream is descriptors, which this rank has already, and then the pieces in the order asked for.
 */
static void pull_pieces(struct read_exchange *exchange, const struct delivery *deliveries,
                        size_t delivery_count, struct failure *failure)
{
    struct reading *reading = exchange->reading;
    struct receiver *outward = &exchange->outward;
    const struct delivery *delivery = deliveries;
    size_t count = 0;

    qsort(outward->writers, outward->writer_count, sizeof *outward->writers, compare_ranks);
    for (const struct writer *owner = outward->writers; owner < outward->writers + outward->writer_count;
         owner++) {
        uint64_t position = owner->offer.descriptor_bytes;
        for (; delivery < deliveries + delivery_count && delivery->owner <= owner->rank; delivery++)
            if (delivery->owner == owner->rank && owner->offer.descriptor_bytes > 0) {
                const uint64_t bytes = wanted_by(exchange, delivery->piece)->piece->bytes;
                exchange->transfers[count++] =
                    (struct transfer){owner->rank, true, position, bytes, .piece = delivery->piece};
                position += bytes;
                reading->dataset->tally->reading.bytes_moved += bytes;
            }
    }
    (request_is_plain(reading->request) ? pull_in_place : pull_and_deliver)(exchange, count, failure);
}

bool read_exchange_round(struct read_exchange *exchange, size_t round, struct failure *failure)
{
    const struct team *team = &exchange->reading->dataset->file->team;
    struct delivery *deliveries = exchange->plan.deliveries + exchange->next_delivery;
    size_t delivery_count = 0;
    uint64_t expected = 0;

    for (;
         exchange->next_delivery < exchange->plan.delivery_count && deliveries[delivery_count].round == round;
         exchange->next_delivery++)
        expected += deliveries[delivery_count++].owner != team->rank;
    exchange->served.count = 0;
    arena_free(&exchange->served.arena);

    /* The exchange takes each flow for a round of its own. */
    receiver_begin(&exchange->inward, TO_OWNERS, deliveries, delivery_count,
                   list_owned(exchange, round, deliveries, delivery_count), failure);
    const bool ordered = !failure->failed && collect_orders(exchange, failure);
    receiver_end(&exchange->inward, failure);

    if (ordered)
        decode_step_run_and_hold(exchange->reading, exchange->owned, exchange->owned_count, failure);
    if (!team_agree(team, failure))
        return false;

    receiver_begin(&exchange->outward, FROM_OWNERS, exchange->replies, exchange->served.count, expected,
                   failure);
    if (!failure->failed)
        pull_pieces(exchange, deliveries, delivery_count, failure);
    receiver_end(&exchange->outward, failure);
    return true;
}
