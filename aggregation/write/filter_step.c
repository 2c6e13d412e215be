#include "aggregation/write/filter_step.h"

#include "aggregation/exchange/exchange.h"

#include <string.h>

/* Threads leave gaps between stored chunks. Below this size, closing them costs less than a write for each.
 */
#define COMPACTED_CHUNK_BYTES (128 * KIB)

/* A chunk that has to move gains this fraction of its size, so it moves at most 6 times as it doubles. */
enum { HEADROOM_DIVISOR = 8 };

/*
 * HDF5 moves a chunk whose size changes, and forgets the space that this frees when the file closes. Without
 * padding, a file that is overwritten at each opening would keep growing, as the unfiltered one does not.
 */
static bool may_be_padded(const struct dataset *dataset, const struct chunk_record *record)
{
    return dataset->has_compress_pipeline && !dataset->needs_hdf5_filters && record->complete &&
           record->placement->old.bytes > 0 && !dataset_chunk_is_raw(dataset, record->placement->chunk);
}

static bool pad_to(const struct round *round, struct placement *placement, size_t bytes)
{
    if (bytes < placement->fresh.bytes ||
        bytes > smaller(chunk_filter_bound(&round->write->filter), INT32_MAX))
        return false;
    if (bytes > placement->fresh.bytes &&
        !pipeline_pad(&round->write->dataset->pipeline, round->stored->bytes + placement->stored_offset,
                      placement->fresh.bytes, bytes - placement->fresh.bytes))
        return false;
    placement->fresh.bytes = (uint32_t)bytes;
    return true;
}

/* A chunk that more than doubles needs no headroom: most likely it held only the fill value. */
static void keep_in_place(const struct round *round, struct placement *placement)
{
    const size_t bytes = placement->fresh.bytes;
    const size_t roomy_bytes = bytes + larger(bytes / HEADROOM_DIVISOR, PIPELINE_SURE_PADDING_BYTES);

    if (!pad_to(round, placement, placement->old.bytes) && bytes / 2 <= placement->old.bytes)
        pad_to(round, placement, smaller(roomy_bytes, chunk_filter_bound(&round->write->filter)));
}

static bool build_chunk(struct round *round, const struct chunk_record *record, unsigned worker,
                        struct failure *failure)
{
    struct write *write = round->write;
    const struct dataset *dataset = write->dataset;
    struct placement *placement = record->placement;
    struct builder builder;

    if (!exchange_complete_chunk(&builder, write, record, worker, NULL, failure) ||
        !builder_store(&builder, round->stored, placement->stored_offset, &placement->fresh, failure))
        return false;
    if (may_be_padded(dataset, record) && placement->fresh.mask == 0)
        keep_in_place(round, placement);
    if (!record->claim->prefiltered)
        builder_log(&builder, &placement->fresh, !record->complete && placement->old.bytes > 0);
    return true;
}

static bool encode_in_slot(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct round *round = context;
    struct chunk_record *record = &round->records[index];
    return record->claim->prefiltered || build_chunk(round, record, worker, failure);
}

/* Gives each chunk the most room that it can need, and gives the sum. */
static size_t assign_slots(struct round *round)
{
    const size_t bound = chunk_filter_bound(&round->write->filter);
    size_t bytes = 0;

    for (size_t i = 0; i < round->count; i++) {
        struct chunk_record *record = &round->records[i];
        record->placement->stored_offset = bytes;
        if (!record->claim->prefiltered)
            bytes += bound;
        else
            bytes += larger(record->claim->bytes, may_be_padded(round->write->dataset, record) ? bound : 0);
    }
    return bytes;
}

void filter_step_start(struct round *round, struct failure *failure)
{
    const struct write *write = round->write;

    if (write->threads > 1 && !failure->failed &&
        buffer_reserve(round->stored, assign_slots(round), 0, failure)) {
        pool_start(&write->dataset->file->engine->pool, &round->batch, write->threads, encode_in_slot, round,
                   round->count);
        round->has_threads = true;
    }
}

static void close_gaps(struct round *round)
{
    size_t bytes = 0;

    for (size_t i = 0; i < round->count; i++) {
        struct chunk_record *record = &round->records[i];
        memmove(round->stored->bytes + bytes, round->stored->bytes + record->placement->stored_offset,
                record->placement->fresh.bytes);
        record->placement->stored_offset = bytes;
        bytes += record->placement->fresh.bytes;
    }
}

static void join_threads(struct round *round, struct failure *failure)
{
    for (size_t i = 0; i < round->count && !failure->failed; i++)
        if (round->records[i].claim->prefiltered)
            build_chunk(round, &round->records[i], 0, failure);
    pool_help(&round->batch);
}

static void filter_alone(struct round *round, struct failure *failure)
{
    size_t bytes = 0;

    buffer_reserve(round->stored, assign_slots(round), 0, failure);
    for (size_t i = 0; i < round->count && !failure->failed; i++) {
        struct chunk_record *record = &round->records[i];
        record->placement->stored_offset = bytes;
        if (build_chunk(round, record, 0, failure))
            bytes += record->placement->fresh.bytes;
    }
}

void filter_step_join(struct round *round, struct failure *failure)
{
    if (round->has_threads)
        join_threads(round, failure);
    else if (!failure->failed)
        filter_alone(round, failure);
}

void filter_step_finish(struct round *round, struct failure *failure)
{
    if (round->has_threads && pool_finish(&round->batch, failure) && !failure->failed &&
        round->write->dataset->grid.chunk_bytes < COMPACTED_CHUNK_BYTES)
        close_gaps(round);
    round->has_threads = false;
}
