#include "aggregation/exchange/exchange.h"

#include "aggregation/exchange/clock_drift.h"
#include "aggregation/geometry/coverage.h"
#include "aggregation/store/store.h"

#include <stdlib.h>
#include <string.h>

/* Raw chunks start on a cache line, so that threads do not share one. */
enum { RAW_ALIGNMENT_BYTES = 64 };

static struct engine *engine_of(const struct exchange *exchange)
{
    return exchange->write->dataset->file->engine;
}

bool exchange_open(struct exchange *exchange, struct write *write, struct failure *failure)
{
    exchange->write = write;
    return receiver_open(&exchange->receiver, write->dataset, &write->plan, TO_OWNERS, write->source,
                         failure);
}

void exchange_close(struct exchange *exchange)
{
    receiver_close(&exchange->receiver);
    free(exchange->transfers);
}

static bool is_local(const struct exchange *exchange, const struct piece *piece)
{
    return piece->rank == exchange->write->dataset->file->team.rank;
}

static bool add_transfer(struct exchange *exchange, struct transfer transfer, struct failure *failure)
{
    if (!MEMORY_GROW(&exchange->transfers, &exchange->transfer_capacity, exchange->transfer_count + 1,
                     failure))
        return false;
    exchange->transfers[exchange->transfer_count++] = transfer;
    return true;
}

static bool add_described_pieces(struct exchange *exchange, const struct transfer *descriptors,
                                 struct failure *failure)
{
    uint64_t position = descriptors->bytes;

    for (const unsigned char *at = descriptors->to; at < descriptors->to + descriptors->bytes;) {
        struct piece piece = receiver_take_descriptor(&at, exchange->write->dataset->grid.element_bytes);
        piece.rank = descriptors->rank;
        piece.source_origin = position;
        if (!pieces_add(&exchange->round->pieces, &piece, failure))
            return false;
        position += piece.bytes;
    }
    return true;
}

static bool collect_pieces(struct exchange *exchange, const struct delivery *deliveries,
                           size_t delivery_count, struct failure *failure)
{
    const struct receiver *receiver = &exchange->receiver;
    struct pieces *pieces = &exchange->round->pieces;
    const int rank = exchange->write->dataset->file->team.rank;

    exchange->transfer_count = 0;
    for (size_t i = 0; i < receiver->writer_count; i++) {
        const uint64_t bytes = receiver->writers[i].offer.descriptor_bytes;
        if (bytes == 0)
            continue;
        unsigned char *to = arena_allocate(&pieces->arena, bytes, failure);
        if (!to ||
            !add_transfer(exchange, (struct transfer){receiver->writers[i].rank, true, 0, bytes, .to = to},
                          failure))
            return false;
    }
    receiver_pull(&exchange->receiver, exchange->transfers, exchange->transfer_count, failure);

    for (size_t i = 0; i < exchange->transfer_count && !failure->failed; i++)
        add_described_pieces(exchange, &exchange->transfers[i], failure);
    for (size_t i = 0; i < delivery_count && !failure->failed; i++)
        if (deliveries[i].owner == rank && pieces_add(pieces, deliveries[i].piece, failure))
            pieces->items[pieces->count - 1].rank = rank;
    if (pieces->count > 0)
        qsort(pieces->items, pieces->count, sizeof(struct piece), piece_compare);
    return !failure->failed;
}

/* A whole piece whose order is in doubt is compared as it is applied, unless it is filtered. */
static bool replaces_earlier(const struct dataset *dataset, const struct piece *first,
                             const struct piece *piece, uint64_t inside_elements)
{
    if (!coverage_is_total(piece, inside_elements))
        return false;
    if (!clock_drift_concerns(dataset, first, piece))
        return true;
    if (piece_is_prefiltered(piece) && !(piece_is_prefiltered(piece - 1) && piece[-1].bytes == piece->bytes))
        clock_drift_warn(dataset, piece);
    return piece_is_prefiltered(piece);
}

/* Drops the pieces that a later one wholly replaces, and finds out what the rest cover. */
static bool examine(const struct exchange *exchange, struct chunk_record *record, struct failure *failure)
{
    const struct dataset *dataset = exchange->write->dataset;
    const uint64_t inside = grid_elements_inside(&dataset->grid, record->claim->chunk, dataset->grid.extent);
    struct coverage coverage = {.complete = true};

    for (size_t i = record->piece_count; i-- > 1;)
        if (replaces_earlier(dataset, record->pieces, &record->pieces[i], inside)) {
            record->pieces += i;
            record->piece_count -= i;
            break;
        }
    if (!(record->piece_count > 0 && piece_is_prefiltered(record->pieces)) &&
        !coverage_measure(record->pieces, record->piece_count, dataset->grid.chunk_elements, inside,
                          &engine_of(exchange)->bitmap, &coverage, failure))
        return false;
    record->complete = coverage.complete;
    record->disjoint = coverage.disjoint;
    return true;
}

static bool examine_all(struct exchange *exchange, struct failure *failure)
{
    const struct pieces *pieces = &exchange->round->pieces;
    size_t next = 0;

    for (size_t i = 0; i < exchange->round->count; i++) {
        struct chunk_record *record = &exchange->round->records[i];
        for (; next < pieces->count && pieces->items[next].chunk == record->claim->chunk; next++)
            if (record->piece_count++ == 0)
                record->pieces = &pieces->items[next];
        if (!examine(exchange, record, failure))
            return false;
    }
    return true;
}

/* The stored chunk that lies under a record's pieces; its offset is in the file, if it is the old one. */
static struct extent base_of(const struct chunk_record *record)
{
    if (record->piece_count > 0 && piece_is_prefiltered(record->pieces))
        return (struct extent){0, (uint32_t)record->pieces->bytes, record->pieces->filter_mask};
    return record->complete ? (struct extent){0} : record->placement->old;
}

/* The filter step applies this rank's own pieces when it can, because the chunk is then in its cache. */
static bool leaves_local_pieces(const struct exchange *exchange, const struct chunk_record *record)
{
    return record->disjoint && exchange->write->source->thread_safe;
}

static bool needs_assembly(const struct exchange *exchange, const struct chunk_record *record)
{
    if (record->claim->prefiltered)
        return false;
    for (size_t i = 0; i < record->piece_count; i++)
        if (!is_local(exchange, &record->pieces[i]))
            return true;
    return base_of(record).bytes > 0 || !leaves_local_pieces(exchange, record);
}

/* Until the filter step, a record's stored_offset is that of its base. */
static bool assign_memory(struct exchange *exchange, struct failure *failure)
{
    const size_t stride = round_up(exchange->write->dataset->grid.chunk_bytes, RAW_ALIGNMENT_BYTES);
    struct round *round = exchange->round;
    size_t raw_bytes = 0;
    size_t base_bytes = 0;

    for (size_t i = 0; i < round->count; i++)
        if (needs_assembly(exchange, &round->records[i])) {
            round->records[i].placement->stored_offset = base_bytes;
            base_bytes += base_of(&round->records[i]).bytes;
            raw_bytes += stride;
        }
    if (!buffer_reserve(round->raw, raw_bytes, 0, failure) ||
        !buffer_reserve(&engine_of(exchange)->bases, base_bytes, 0, failure))
        return false;
    for (size_t i = round->count; i-- > 0;)
        if (needs_assembly(exchange, &round->records[i]))
            round->records[i].raw = round->raw->bytes + (raw_bytes -= stride);
    return true;
}

static bool fetch_base(struct exchange *exchange, const struct chunk_record *record, struct failure *failure)
{
    const struct piece *piece = record->pieces;
    struct source *source = exchange->write->source;
    unsigned char *to = engine_of(exchange)->bases.bytes + record->placement->stored_offset;

    if (!record->complete)
        return store_of(exchange->write->dataset)
            ->read(exchange->write->dataset, record->claim->chunk, &record->placement->old, to, failure);
    if (is_local(exchange, piece))
        return source->read(source, piece, 0, to, piece->bytes, failure);
    exchange->write->dataset->tally->bytes_moved += piece->bytes;
    return add_transfer(exchange,
                        (struct transfer){piece->rank, true, piece->source_origin, piece->bytes, .to = to},
                        failure);
}

/* What a chunk with no stored base starts as. */
static enum base empty_base(const struct dataset *dataset, const struct chunk_record *record)
{
    return record->complete && !grid_is_edge(&dataset->grid, record->claim->chunk) ? BASE_NONE : BASE_BLANK;
}

static bool start_chunk(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct exchange *exchange = context;
    const struct chunk_record *record = &exchange->round->records[index];
    struct builder builder = {&exchange->write->filter, worker,
                              record->claim->chunk,     BASE_STORED,
                              .room = record->raw,      .extent = base_of(record)};

    if (builder.extent.bytes > 0)
        builder.bytes = engine_of(exchange)->bases.bytes + record->placement->stored_offset;
    else
        builder.base = empty_base(exchange->write->dataset, record);
    return !record->raw || builder_raw(&builder, failure);
}

static bool start_chunks(struct exchange *exchange, struct failure *failure)
{
    struct round *round = exchange->round;
    size_t bases = 0;

    exchange->transfer_count = 0;
    for (size_t i = 0; i < round->count; i++)
        if (round->records[i].raw && base_of(&round->records[i]).bytes > 0) {
            bases++;
            if (!fetch_base(exchange, &round->records[i], failure))
                return false;
        }
    receiver_pull(&exchange->receiver, exchange->transfers, exchange->transfer_count, failure);

    return pool_run(&engine_of(exchange)->pool, chunk_filter_threads(&exchange->write->filter, bases),
                    start_chunk, exchange, round->count, failure);
}

/* The order of application, which also keeps each writer's stream in order. */
static int compare_transfers(const void *a, const void *b)
{
    const struct piece *x = ((const struct transfer *)a)->piece;
    const struct piece *y = ((const struct transfer *)b)->piece;

    if (x->stamp != y->stamp)
        return compare(x->stamp, y->stamp);
    return x->rank != y->rank ? x->rank - y->rank : compare(x->chunk, y->chunk);
}

static bool list_transfers(struct exchange *exchange, struct chunk_record *record, struct failure *failure)
{
    const bool leaves = leaves_local_pieces(exchange, record);

    for (size_t i = 0; i < record->piece_count; i++) {
        const struct piece *piece = &record->pieces[i];
        struct transfer transfer = {
            piece->rank, record->disjoint, piece->source_origin, piece->bytes, record->raw, piece, NULL};
        if (!record->disjoint && clock_drift_concerns(exchange->write->dataset, record->pieces, piece))
            transfer.first_of_chunk = record->pieces;
        if (piece_is_prefiltered(piece) || (leaves && is_local(exchange, piece)))
            continue;
        if (!add_transfer(exchange, transfer, failure))
            return false;
        if (!is_local(exchange, piece))
            exchange->write->dataset->tally->bytes_moved += piece->bytes;
    }
    if (!leaves)
        record->piece_count = 0;
    return true;
}

/* For a local piece, or one whose order is in doubt. */
static void apply_alone(struct exchange *exchange, struct transfer *transfer, struct failure *failure)
{
    const struct dataset *dataset = exchange->write->dataset;
    const struct piece *first = transfer->first_of_chunk;
    const uint64_t before =
        first ? clock_drift_hash_rivals(dataset, first, transfer->piece, transfer->to) : 0;

    if (is_local(exchange, transfer->piece))
        piece_apply(transfer->piece, dataset->grid.element_bytes, exchange->write->source, transfer->to,
                    failure);
    else
        receiver_pull(&exchange->receiver, transfer, 1, failure);
    if (first && !dataset->file->doubted &&
        clock_drift_hash_rivals(dataset, first, transfer->piece, transfer->to) != before)
        clock_drift_warn(dataset, transfer->piece);
}

static void apply_pieces(struct exchange *exchange, struct failure *failure)
{
    exchange->transfer_count = 0;
    for (size_t i = 0; i < exchange->round->count; i++)
        if (exchange->round->records[i].raw &&
            !list_transfers(exchange, &exchange->round->records[i], failure))
            return;
    if (exchange->transfer_count > 0)
        qsort(exchange->transfers, exchange->transfer_count, sizeof *exchange->transfers, compare_transfers);

    for (size_t first = 0, end = 0; first < exchange->transfer_count && !failure->failed; first = ++end) {
        while (end < exchange->transfer_count && !is_local(exchange, exchange->transfers[end].piece) &&
               !exchange->transfers[end].first_of_chunk)
            end++;
        receiver_pull(&exchange->receiver, exchange->transfers + first, end - first, failure);
        if (end < exchange->transfer_count)
            apply_alone(exchange, &exchange->transfers[end], failure);
    }
}

void exchange_round(struct exchange *exchange, struct round *round, struct failure *failure)
{
    const struct plan *plan = &exchange->write->plan;
    const int rank = exchange->write->dataset->file->team.rank;
    struct delivery *deliveries = plan->deliveries + exchange->next_delivery;
    size_t delivery_count = 0;
    uint64_t claims = 0;

    for (size_t i = 0; i < round->count; i++)
        claims += round->records[i].claim->writers;
    for (;
         exchange->next_delivery < plan->delivery_count && deliveries[delivery_count].round == round->number;
         delivery_count++) {
        claims -= deliveries[delivery_count].owner == rank && deliveries[delivery_count].opens_chunk;
        exchange->next_delivery++;
    }
    exchange->round = round;
    round->pieces.count = 0;
    arena_free(&round->pieces.arena);

    receiver_begin(&exchange->receiver, round->number, deliveries, delivery_count, claims, failure);
    if (!failure->failed && collect_pieces(exchange, deliveries, delivery_count, failure) &&
        examine_all(exchange, failure) && assign_memory(exchange, failure) && start_chunks(exchange, failure))
        apply_pieces(exchange, failure);
    receiver_end(&exchange->receiver, failure);
}

bool exchange_complete_chunk(struct builder *builder, struct write *write, const struct chunk_record *record,
                             unsigned worker, void *room, struct failure *failure)
{
    *builder = (struct builder){&write->filter, worker, record->placement->chunk,
                                record->raw ? BASE_BUILT : empty_base(write->dataset, record),
                                .room = record->raw ? record->raw : room};
    for (const struct piece *piece = record->pieces; piece < record->pieces + record->piece_count; piece++)
        if (piece->rank == write->dataset->file->team.rank &&
            !builder_add(builder, piece, write->source, failure))
            return false;
    return true;
}
