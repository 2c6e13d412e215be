/* A deferred write: whole chunks are filtered at once, and the rest goes to the journal as it is. */
#include "aggregation/deferred/deferred.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/deferred/journal/journal_append.h"
#include "aggregation/geometry/coverage.h"
#include "aggregation/store/store.h"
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

/* The extent may grow before the commit, so what counts is all that the chunk could ever hold. */
static bool is_whole(const struct grid *grid, const struct piece *piece)
{
    return coverage_is_total(piece, grid_elements_inside(grid, piece->chunk, grid->max_extent));
}

static bool plan_batches(struct batch *batch, size_t chunks, struct failure *failure)
{
    const struct dataset *dataset = batch->filter.dataset;

    batch->threads = chunk_filter_threads(&batch->filter, chunks);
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
        if (!buffer_reserve(batch->memory, batch->capacity * batch->slot_bytes, 0, &(struct failure){0}))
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

static void add_pieces(struct journal_append *append, struct request *request, uint64_t *mark,
                       struct failure *failure)
{
    const struct pieces *pieces = &request->pieces;
    struct batch batch = {.filter = {.dataset = append->dataset},
                          .source = &request->source,
                          .memory = append->dataset->file->engine->stored};
    bool going = true;

    for (size_t i = 0; going && i < pieces->count; i++) {
        const struct piece *piece = &pieces->items[i];
        if (!is_whole(&append->dataset->grid, piece)) {
            going = journal_append_piece(append, piece, &request->source, failure);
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

bool deferred_write_request(struct dataset *dataset, const char *path, struct request *request,
                            struct failure *failure)
{
    struct journal_append append;
    uint64_t mark = clock_nanoseconds();

    if (request->pieces.count == 0 || !journal_append_begin(&append, dataset, path, failure))
        return !failure->failed;
    add_pieces(&append, request, &mark, failure);
    if (journal_append_finish(&append, failure))
        dataset->tally->bytes_in += request->bytes;
    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
    return !failure->failed;
}

bool deferred_write(struct dataset *dataset, const char *path, const struct arguments *arguments,
                    struct failure *failure)
{
    struct request request;
    uint64_t mark = clock_nanoseconds();
    const bool opened = request_open(&request, dataset, arguments, TO_FILE, failure);

    dataset->tally->seconds[STEP_MAP] += clock_lap(&mark);
    if (opened)
        deferred_write_request(dataset, path, &request, failure);
    request_close(&request);
    return !failure->failed;
}

/* An edge chunk that is raw now will be filtered if the extent grows, so it cannot wait as it is stored. */
static bool add_raw_chunk(struct journal_append *append, uint64_t chunk, const void *raw, size_t bytes,
                          struct failure *failure)
{
    const struct grid *grid = &append->dataset->grid;
    struct chunk_part part;

    if (bytes != grid->chunk_bytes)
        return FAILURE(failure, "this edge chunk is stored unfiltered, so it has %zu bytes and not %zu",
                       grid->chunk_bytes, bytes);
    builder_take_part(&part, grid, chunk, grid->extent, raw);
    return journal_append_piece(append, &part.piece, &part.source, failure);
}

bool deferred_write_chunk(struct dataset *dataset, const char *path, const uint64_t *corner, uint32_t mask,
                          const void *stored, size_t bytes, bool raw, struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    struct journal_append append;
    uint64_t mark = clock_nanoseconds();

    if (!corner || !stored || bytes == 0)
        return FAILURE(failure, "a chunk needs an offset, a buffer and a size above 0");
    if (!dataset_refresh(dataset, failure) || !grid_check_corner(grid, corner, failure) ||
        !store_of(dataset)->check_size(dataset, bytes, failure) ||
        !journal_append_begin(&append, dataset, path, failure))
        return false;

    const uint64_t chunk = grid_index(grid, corner);
    if (raw || dataset_chunk_is_raw(dataset, chunk))
        add_raw_chunk(&append, chunk, stored, bytes, failure);
    else
        journal_append_stored(&append, chunk, mask, stored, bytes, failure);
    if (journal_append_finish(&append, failure))
        dataset->tally->bytes_in += grid_elements_inside(grid, chunk, grid->extent) * grid->element_bytes;
    dataset->tally->seconds[STEP_JOURNAL] += clock_lap(&mark);
    return !failure->failed;
}
