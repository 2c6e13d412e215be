#include "aggregation/deferred/appending.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/geometry/coverage.h"
#include "support/clock.h"

#include <stdlib.h>

/* Threads wait for one another at the end of a batch, so each gets several chunks, and many small ones. */
enum { CHUNKS_PER_THREAD = 4 };
#define MIN_BATCH_BYTES MIB

struct slot {
    const struct piece *piece;
    struct builder builder;
    struct extent stored;
};

/* Whole chunks that are filtered together. Each slot has `slot_bytes` of `memory`. */
struct batch {
    struct chunk_filter filter;
    struct source *source;
    unsigned threads;
    struct buffer *memory;
    size_t slot_bytes;
    size_t raw_offset; /* in a slot, of the raw chunk if the calling thread has to gather it; else 0 */
    struct slot *slots;
    size_t count;
    size_t capacity;
};

bool appending_is_whole(const struct grid *grid, const struct piece *piece)
{
    return coverage_is_total(piece, grid->chunk_elements) ||
           coverage_is_total(piece, grid_elements_inside(grid, piece->chunk, grid->max_extent));
}

static bool plan_batches(struct batch *batch, size_t chunks, struct failure *failure)
{
    const struct dataset *dataset = batch->filter.dataset;

    batch->threads = chunk_filter_plan_threads(&batch->filter, chunks);
    batch->slot_bytes = round_up(chunk_filter_bound(&batch->filter), 64);
    batch->capacity = 1;
    if (batch->threads > 1) {
        if (!batch->source->thread_safe) {
            batch->raw_offset = batch->slot_bytes;
            batch->slot_bytes += round_up(dataset->grid.chunk_bytes, 64);
        }
        uint64_t ideal =
            larger((uint64_t)CHUNKS_PER_THREAD * batch->threads, MIN_BATCH_BYTES / batch->slot_bytes);
        uint64_t affordable = engine_budget_bytes(&dataset->file->settings, FOR_BATCH) / batch->slot_bytes;
        batch->capacity = larger(1, smaller(smaller(ideal, affordable), chunks));
        if (!buffer_reserve(batch->memory, batch->capacity * batch->slot_bytes, 0, NULL))
            batch->capacity = 1;
    }
    batch->slots = failure_calloc(failure, batch->capacity, sizeof *batch->slots);
    return batch->slots && buffer_reserve(batch->memory, batch->capacity * batch->slot_bytes, 0, failure);
}

/* With `room`, the calling thread builds the raw chunk there, since no other may read the source. */
static bool begin_slot(struct batch *batch, struct slot *slot, void *room, struct failure *failure)
{
    slot->builder =
        (struct builder){&batch->filter, slot->builder.worker, slot->piece->chunk, BASE_BLANK, .room = room};
    return builder_add(&slot->builder, slot->piece, batch->source, failure);
}

static bool filter_slot(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct batch *batch = context;
    struct slot *slot = &batch->slots[index];

    slot->builder.worker = worker;
    return (batch->raw_offset || begin_slot(batch, slot, NULL, failure)) &&
           builder_store(&slot->builder, batch->memory, index * batch->slot_bytes, &slot->stored, failure);
}

static bool filter_batch(struct batch *batch, struct failure *failure)
{
    for (size_t i = 0; batch->raw_offset && i < batch->count; i++)
        if (!begin_slot(batch, &batch->slots[i],
                        batch->memory->bytes + i * batch->slot_bytes + batch->raw_offset, failure))
            return false;
    return pool_run(&batch->filter.dataset->file->engine->pool,
                    (unsigned)smaller(batch->threads, batch->count), filter_slot, batch, batch->count,
                    failure);
}

static bool run_batch(struct batch *batch, struct journal_append *append, uint64_t *mark,
                      struct failure *failure)
{
    const struct dataset *dataset = batch->filter.dataset;

    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(mark);
    if (!filter_batch(batch, failure))
        return false;
    dataset->tally->seconds[STEP_FILTER] += clock_lap(mark);
    dataset->tally->chunks_filtered += batch->count;

    for (size_t i = 0; i < batch->count; i++) {
        const struct slot *slot = &batch->slots[i];
        builder_log(&slot->builder, &slot->stored, false);
        if (!journal_append_stored(append, slot->piece->chunk, slot->stored.mask,
                                   batch->memory->bytes + i * batch->slot_bytes, slot->stored.bytes, failure))
            return false;
    }
    batch->count = 0;
    return true;
}

void appending_add(struct journal_append *append, const struct pieces *pieces, struct source *source,
                   uint64_t *mark, struct failure *failure)
{
    struct batch batch = {.filter = {.dataset = append->dataset},
                          .source = source,
                          .memory = append->dataset->file->engine->stored};
    bool going = true;

    for (size_t i = 0; going && i < pieces->count; i++) {
        const struct piece *piece = &pieces->items[i];
        if (!appending_is_whole(&append->dataset->grid, piece)) {
            going = journal_append_piece(append, piece, source, failure);
        } else if (batch.slots || plan_batches(&batch, pieces->count - i, failure)) {
            batch.slots[batch.count++].piece = piece;
            going = batch.count < batch.capacity || run_batch(&batch, append, mark, failure);
        } else {
            going = false;
        }
    }
    if (going && batch.count > 0)
        run_batch(&batch, append, mark, failure);
    free(batch.slots);
    chunk_filter_close(&batch.filter);
}
