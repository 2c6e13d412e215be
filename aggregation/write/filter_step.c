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
        raw = coder_scratch(&write->coder, worker, failure);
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

static bool filter_chunk(struct encode *encode, struct chunk_record *record, unsigned worker,
                         struct failure *failure)
{
    const struct dataset *dataset = encode->write->dataset;
    const void *raw = complete_chunk(encode->write, record, worker, failure);
    size_t bytes = 0;

    if (!raw ||
        !coder_encode(&encode->write->coder, worker, record->claim->chunk, raw, encode->round->stored,
                      record->placement->stored_offset, &bytes, &record->placement->fresh.mask, failure) ||
        !storage_check_size(dataset, bytes, failure))
        return false;
    record->placement->fresh.bytes = (uint32_t)bytes;
    LOG(LOG_FILTER,
        "dataset=%s chunk=%" PRIu64 " old=%s raw_bytes=%zu stored_bytes=%zu mask=%" PRIu32
        " codecs=%s thread=%u",
        dataset->label, record->claim->chunk,
        !record->complete && record->placement->old.bytes ? "merged" : "none", dataset->grid.chunk_bytes,
        bytes, record->placement->fresh.mask, dataset->foreign ? "hdf5" : "own", worker);
    return true;
}

static bool take_prefiltered(struct encode *encode, struct chunk_record *record, struct failure *failure)
{
    const struct piece *piece = record->pieces;
    struct source *source = encode->write->source;
    struct buffer *stored = encode->round->stored;

    record->placement->fresh = (struct extent){0, (uint32_t)piece->bytes, piece->filter_mask};
    return storage_check_size(encode->write->dataset, piece->bytes, failure) &&
           buffer_reserve(stored, record->placement->stored_offset + piece->bytes,
                          record->placement->stored_offset, failure) &&
           source->read(source, piece, 0, stored->bytes + record->placement->stored_offset, piece->bytes,
                        failure);
}

static bool encode_in_slot(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct encode *encode = context;
    struct chunk_record *record = &encode->round->records[index];
    return record->claim->prefiltered || filter_chunk(encode, record, worker, failure);
}

/* Gives each chunk the most room that it can need, and gives the sum. */
static size_t assign_slots(struct encode *encode)
{
    const size_t bound = coder_bound(&encode->write->coder);
    size_t bytes = 0;

    for (size_t i = 0; i < encode->round->count; i++) {
        struct chunk_record *record = &encode->round->records[i];
        record->placement->stored_offset = bytes;
        bytes += record->claim->prefiltered ? record->claim->bytes : bound;
    }
    return bytes;
}

void encode_start(struct encode *encode, struct write *write, struct round *round, struct failure *failure)
{
    *encode = (struct encode){.write = write, .round = round};
    if (write->threads > 1 && !failure->failed &&
        buffer_reserve(round->stored, assign_slots(encode), 0, failure)) {
        pool_start(&encode->batch, write->threads, encode_in_slot, encode, round->count);
        encode->started = true;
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

static void join_threads(struct encode *encode, struct failure *failure)
{
    struct round *round = encode->round;

    for (size_t i = 0; i < round->count && !failure->failed; i++)
        if (round->records[i].claim->prefiltered)
            take_prefiltered(encode, &round->records[i], failure);
    pool_help(&encode->batch);
}

static void filter_alone(struct encode *encode, struct failure *failure)
{
    size_t bytes = 0;

    buffer_reserve(encode->round->stored, assign_slots(encode), 0, failure);
    for (size_t i = 0; i < encode->round->count && !failure->failed; i++) {
        struct chunk_record *record = &encode->round->records[i];
        record->placement->stored_offset = bytes;
        if (record->claim->prefiltered ? take_prefiltered(encode, record, failure)
                                       : filter_chunk(encode, record, 0, failure))
            bytes += record->placement->fresh.bytes;
    }
}

void encode_join(struct encode *encode, struct failure *failure)
{
    if (encode->started)
        join_threads(encode, failure);
    else if (!failure->failed)
        filter_alone(encode, failure);
}

void encode_finish(struct encode *encode, struct failure *failure)
{
    if (encode->started && pool_finish(&encode->batch, failure) && !failure->failed &&
        encode->write->dataset->grid.chunk_bytes < COMPACTED_CHUNK_BYTES)
        close_gaps(encode->round);
}
