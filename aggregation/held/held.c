#include "aggregation/held/held.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/geometry/coverage.h"
#include "aggregation/held/departure.h"
#include "aggregation/held/parcel.h"
#include "aggregation/store/store.h"
#include "aggregation/write/write.h"
#include "support/clock.h"

#include <inttypes.h>
#include <stdlib.h>

struct held_dataset *held_find(const struct dataset *dataset)
{
    return map_get(&dataset->file->held, dataset->address);
}

static struct held_dataset *begin_holding(struct dataset *dataset, struct failure *failure)
{
    struct file *file = dataset->file;
    struct held_dataset *held = failure_calloc(failure, 1, sizeof *held);

    if (!held || !map_add(&file->held, dataset->address, held, failure)) {
        free(held);
        return NULL;
    }
    file_count_threads(file);
    held->dataset = dataset;
    held->grid = dataset->grid;
    held->cache_bytes = file->is_serial
                            ? saturating_product(dataset_chunks_in_hdf5_cache(dataset), hold_chunk_cost(held))
                            : 0;
    held->threads = chunk_filter_threads(&(struct chunk_filter){.dataset = dataset}, UINT32_MAX);
    TAILQ_INIT(&held->resting[HELD_PARTIAL]);
    TAILQ_INIT(&held->resting[HELD_WHOLE]);
    LIST_INSERT_HEAD(&file->hold->datasets, held, link);
    file->hold->dataset_count++;
    return held;
}

void held_forget(struct held_dataset *held)
{
    struct hold *hold = hold_of(held);

    parcel_recall_all(held);
    for (size_t state = 0; state < COUNT_OF(held->resting); state++) {
        for (struct held_chunk *chunk; (chunk = TAILQ_FIRST(&held->resting[state]));) {
            hold_lift(held, chunk);
            hold_discard(held, chunk);
        }
    }
    map_free(&held->chunks, NULL);
    map_remove(&held->dataset->file->held, held->dataset->address);
    LIST_REMOVE(held, link);
    hold->dataset_count--;
    free(held);
}

void held_hand_over(struct held_dataset *held, struct dataset *other)
{
    departure_store_parcels(held, &(struct failure){0});
    held->dataset = other;
}

void held_send(struct held_dataset *held, bool partial_too)
{
    if (!held->stuck)
        departure_send_all(held, partial_too, &(struct failure){0});
}

bool held_store(struct held_dataset *held, bool partial_too, struct failure *failure)
{
    held->stuck = false;
    return departure_send_all(held, partial_too, failure) && departure_store_parcels(held, failure);
}

/* A chunk at the edge of a dataset that can grow is not full until the dataset has grown past it. */
static uint64_t full_bytes(const struct grid *grid, uint64_t chunk)
{
    return grid_elements_inside(grid, chunk, grid->max_extent) * grid->element_bytes;
}

/* A chunk that is not yet in any list, and the base that it is to be built on; or NULL. */
static struct held_chunk *take_up(struct held_dataset *held, const struct piece *piece,
                                  struct builder *builder, struct failure *failure)
{
    const struct dataset *dataset = builder->filter->dataset;
    const struct grid *grid = &dataset->grid;

    if (!departure_make_room(held, failure) ||
        !store_of(dataset)->locate(dataset, piece->chunk, &builder->extent, failure))
        return NULL;
    if (builder->extent.mask != 0 && dataset->file->is_serial) {
        failure_record(failure, "chunk %" PRIu64 " skips a filter", piece->chunk);
        return NULL;
    }
    struct held_chunk *chunk = failure_calloc(failure, 1, sizeof *chunk);
    if (!chunk ||
        !hold_take(hold_of(held), &chunk->raw, grid->chunk_bytes, hold_budget_bytes(held), failure) ||
        !map_add(&held->chunks, piece->chunk, chunk, failure)) {
        if (chunk)
            buffer_free(&chunk->raw);
        free(chunk);
        return NULL;
    }
    chunk->index = piece->chunk;
    chunk->unwritten_bytes = full_bytes(grid, piece->chunk);
    chunk->merged = builder->extent.bytes > 0 &&
                    !coverage_is_total(piece, grid_elements_inside(grid, piece->chunk, grid->extent));
    held->rewrites |= builder->extent.bytes > 0;
    builder->base = chunk->merged ? BASE_LOCATED : BASE_BLANK;
    return chunk;
}

static bool hold_piece(struct held_dataset *held, const struct dataset *dataset, const struct piece *piece,
                       struct source *source, struct failure *failure)
{
    struct builder builder = {&(struct chunk_filter){.dataset = dataset}, 0, piece->chunk, BASE_BUILT,
                              .room = NULL};
    struct held_chunk *chunk = map_get(&held->chunks, piece->chunk);

    if (chunk && chunk->state == HELD_SENT) {
        held->rewrites = true;
        parcel_recall(chunk->parcel);
    }
    const bool is_new = !chunk;
    if (is_new && !(chunk = take_up(held, piece, &builder, failure)))
        return false;
    builder.room = chunk->raw.bytes;
    if (!builder_add(&builder, piece, source, failure)) {
        if (is_new)
            hold_discard(held, chunk);
        return false;
    }
    if (!is_new)
        hold_lift(held, chunk);
    chunk->unwritten_bytes -= smaller(chunk->unwritten_bytes, piece->bytes);
    hold_rest(held, chunk, chunk->unwritten_bytes > 0 ? HELD_PARTIAL : HELD_WHOLE);
    return departure_send_full(held, failure);
}

static bool fills_unheld_chunk(const struct held_dataset *held, const struct piece *piece)
{
    return !map_get(&held->chunks, piece->chunk) &&
           coverage_is_total(piece, full_bytes(&held->grid, piece->chunk) / held->grid.element_bytes);
}

/* Whole chunks are not worth copying if no thread would be left to work on the copies after the call. */
static bool write_through(struct held_dataset *held, struct dataset *dataset, struct pieces *pieces,
                          struct source *source, struct failure *failure)
{
    struct pieces whole = {0};
    size_t count = 0;

    if (departure_can_overlap(held))
        return true;
    for (size_t i = 0; i < pieces->count; i++)
        count += fills_unheld_chunk(held, &pieces->items[i]);
    if (count * hold_chunk_cost(held) <= held->cache_bytes)
        return true;

    count = 0;
    for (size_t i = 0; i < pieces->count && !failure->failed; i++)
        if (fills_unheld_chunk(held, &pieces->items[i]))
            pieces_add(&whole, &pieces->items[i], failure);
        else
            pieces->items[count++] = pieces->items[i];
    pieces->count = count;
    const bool written = write_pieces(dataset, &whole, source, H5P_DEFAULT, failure);
    pieces_free(&whole);
    return written;
}

static bool write_held(struct dataset *dataset, struct pieces *pieces, struct source *source,
                       struct failure *failure)
{
    struct held_dataset *held = held_find(dataset);

    if (!held && !(held = begin_holding(dataset, failure)))
        return false;
    parcel_follow_grid(held, &dataset->grid);
    if ((held->stuck && !held_store(held, true, failure)) ||
        !write_through(held, dataset, pieces, source, failure))
        return false;
    for (size_t i = 0; i < pieces->count; i++)
        if (!hold_piece(held, dataset, &pieces->items[i], source, failure))
            return false;
    return departure_end_call(held, failure);
}

bool held_write(struct dataset *dataset, const struct arguments *arguments, struct failure *failure)
{
    uint64_t clock = clock_nanoseconds();
    struct request request;

    const bool opened = request_open(&request, dataset, arguments, TO_FILE, failure);
    dataset->tally->seconds[STEP_MAP] += clock_lap(&clock);
    const bool written = opened && write_held(dataset, &request.pieces, &request.source, failure);
    if (written)
        dataset->tally->bytes_in += request.bytes;
    request_close(&request);
    return written;
}

bool held_write_chunk(struct dataset *dataset, const uint64_t *corner, const void *raw,
                      struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    struct chunk_part part;

    if (!dataset_refresh(dataset, failure) || !grid_check_corner(grid, corner, failure))
        return false;
    builder_take_part(&part, grid, grid_index(grid, corner), grid->extent, raw);
    dataset->tally->bytes_in += part.piece.bytes;
    return write_held(dataset, &(struct pieces){.items = &part.piece, .count = 1}, &part.source, failure);
}

static enum held_read read_request(struct held_dataset *held, const struct dataset *dataset,
                                   const struct arguments *arguments, struct request *request)
{
    const struct pieces *pieces = &request->pieces;
    size_t count = 0;

    parcel_follow_grid(held, &dataset->grid);
    for (size_t i = 0; i < pieces->count; i++)
        count += map_get(&held->chunks, pieces->items[i].chunk) != NULL;
    if (count == 0)
        return dataset->lacks_fill ? HELD_READ_DECLINED : HELD_READ_ELSEWHERE;
    if (count < pieces->count &&
        (!dataset->file->is_serial ||
         h5.Dread(dataset->id, arguments->memory_type, arguments->memory_space, arguments->file_space,
                  arguments->transfer_list, (void *)arguments->buffer) < 0))
        return HELD_READ_DECLINED;
    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++) {
        const struct held_chunk *chunk = map_get(&held->chunks, piece->chunk);
        if (chunk && !request_deliver(request, piece, chunk->raw.bytes, &(struct failure){0}))
            return HELD_READ_DECLINED;
    }
    return HELD_READ_DONE;
}

enum held_read held_read(struct dataset *dataset, const struct arguments *arguments)
{
    struct held_dataset *held = held_find(dataset);
    struct request request;

    if (!held || held->chunks.count == 0)
        return HELD_READ_ELSEWHERE;
    const enum held_read outcome = request_open(&request, dataset, arguments, TO_MEMORY, &(struct failure){0})
                                       ? read_request(held, dataset, arguments, &request)
                                       : HELD_READ_DECLINED;
    request_close(&request);
    return outcome;
}
