#include "aggregation/write/filter_step.h"

#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

/* Threads leave gaps between stored chunks. Below this size, closing them costs less than a write for each.
 */
#define COMPACTED_CHUNK_BYTES (128 * KIB)

/* The finished raw chunk, which may lie in the program's own buffer; or NULL. */
static const void *complete_chunk(struct write *write, const struct chunk_record *record, unsigned worker,
                                  struct failure *failure)
{
    const struct dataset *dataset = write->dataset;
    unsigned char *raw = record->raw;

    if (!raw) {
        const bool whole = record->piece_count == 1 && record->pieces->bytes == dataset->grid.chunk_bytes &&
                           piece_is_solid(record->pieces);
        const void *in_place = whole ? piece_peek(record->pieces, write->source) : NULL;
        if (in_place)
            return in_place;
        raw = chunk_filter_scratch(&write->filter, worker, failure);
        if (!raw)
            return NULL;
        if (!record->complete || grid_is_edge(&dataset->grid, record->claim->chunk))
            dataset_blank(dataset, raw);
    }
    for (size_t i = 0; i < record->piece_count; i++)
        if (record->pieces[i].rank == dataset->file->team.rank &&
            !piece_apply(&record->pieces[i], dataset->grid.element_bytes, write->source, raw, failure))
            return NULL;
    return raw;
}

static bool filter_chunk(struct filter_step *step, struct chunk_record *record, unsigned worker,
                         struct failure *failure)
{
    const struct dataset *dataset = step->write->dataset;
    const void *raw = complete_chunk(step->write, record, worker, failure);
    size_t bytes = 0;

    if (!raw ||
        !chunk_filter_encode(&step->write->filter, worker, record->claim->chunk, raw, step->round->stored,
                             record->placement->stored_offset, &bytes, &record->placement->fresh.mask,
                             failure) ||
        !chunk_index_check_size(dataset, bytes, failure))
        return false;
    record->placement->fresh.bytes = (uint32_t)bytes;
    LOG(LOG_FILTER,
        "dataset=%s chunk=%" PRIu64 " old=%s raw_bytes=%zu stored_bytes=%zu mask=%" PRIu32
        " codecs=%s thread=%u",
        dataset->label, record->claim->chunk,
        !record->complete && record->placement->old.bytes ? "merged" : "none", dataset->grid.chunk_bytes,
        bytes, record->placement->fresh.mask, dataset->needs_hdf5_filters ? "hdf5" : "own", worker);
    return true;
}

static bool take_prefiltered(struct filter_step *step, struct chunk_record *record, struct failure *failure)
{
    const struct piece *piece = record->pieces;
    struct source *source = step->write->source;
    struct buffer *stored = step->round->stored;

    record->placement->fresh = (struct extent){0, (uint32_t)piece->bytes, piece->filter_mask};
    return chunk_index_check_size(step->write->dataset, piece->bytes, failure) &&
           buffer_reserve(stored, record->placement->stored_offset + piece->bytes,
                          record->placement->stored_offset, failure) &&
           source->read(source, piece, 0, stored->bytes + record->placement->stored_offset, piece->bytes,
                        failure);
}

static bool encode_in_slot(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct filter_step *step = context;
    struct chunk_record *record = &step->round->records[index];
    return record->claim->prefiltered || filter_chunk(step, record, worker, failure);
}

/* Gives each chunk the most room that it can need, and gives the sum. */
static size_t assign_slots(struct filter_step *step)
{
    const size_t bound = chunk_filter_bound(&step->write->filter);
    size_t bytes = 0;

    for (size_t i = 0; i < step->round->count; i++) {
        struct chunk_record *record = &step->round->records[i];
        record->placement->stored_offset = bytes;
        bytes += record->claim->prefiltered ? record->claim->bytes : bound;
    }
    return bytes;
}

void filter_step_start(struct filter_step *step, struct write *write, struct round *round,
                       struct failure *failure)
{
    *step = (struct filter_step){.write = write, .round = round};
    if (write->threads > 1 && !failure->failed &&
        buffer_reserve(round->stored, assign_slots(step), 0, failure)) {
        pool_start(&step->batch, write->threads, encode_in_slot, step, round->count);
        step->started = true;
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

static void join_threads(struct filter_step *step, struct failure *failure)
{
    struct round *round = step->round;

    for (size_t i = 0; i < round->count && !failure->failed; i++)
        if (round->records[i].claim->prefiltered)
            take_prefiltered(step, &round->records[i], failure);
    pool_help(&step->batch);
}

static void filter_alone(struct filter_step *step, struct failure *failure)
{
    size_t bytes = 0;

    buffer_reserve(step->round->stored, assign_slots(step), 0, failure);
    for (size_t i = 0; i < step->round->count && !failure->failed; i++) {
        struct chunk_record *record = &step->round->records[i];
        record->placement->stored_offset = bytes;
        if (record->claim->prefiltered ? take_prefiltered(step, record, failure)
                                       : filter_chunk(step, record, 0, failure))
            bytes += record->placement->fresh.bytes;
    }
}

void filter_step_join(struct filter_step *step, struct failure *failure)
{
    if (step->started)
        join_threads(step, failure);
    else if (!failure->failed)
        filter_alone(step, failure);
}

void filter_step_finish(struct filter_step *step, struct failure *failure)
{
    if (step->started && pool_finish(&step->batch, failure) && !failure->failed &&
        step->write->dataset->grid.chunk_bytes < COMPACTED_CHUNK_BYTES)
        close_gaps(step->round);
}
