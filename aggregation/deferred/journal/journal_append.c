#include "aggregation/deferred/journal/journal_append.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_source.h"
#include "filters/crc32.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Enough to make a system call's cost small, and little enough to stay in the L2 cache. */
#define STAGED_DATA_BYTES (256 * KIB)

/* Readers take a record whole, so one ends with the entry that passes this size. */
#define RECORD_BYTES (32 * KIB)

/*
 * A program under COMPRESS has only as much disk as its uncompressed data takes, so its pieces go through
 * LZ4: not tiny ones, not huge ones, which would have to be held whole, and not while the journal is short,
 * as it stays in a program that often flushes.
 */
#define LEAST_PACKED_BYTES 256
#define MOST_PACKED_BYTES (8 * MIB)
#define SHORT_JOURNAL_BYTES (128 * KIB)

static struct journal_chain *find_chain(struct journal *journal, uint64_t address, const char *path,
                                        struct failure *failure)
{
    struct journal_chain *chain = map_get(&journal->chains, address);
    if (chain)
        return chain;

    const size_t path_bytes = strlen(path) + 1;
    chain = failure_calloc(failure, 1, sizeof *chain + path_bytes);
    if (!chain || !map_add(&journal->chains, address, chain, failure)) {
        free(chain);
        return NULL;
    }
    memcpy(chain->path, path, path_bytes);
    return chain;
}

static size_t head_bytes(const struct dataset *dataset)
{
    return sizeof(struct journal_record) + dataset->grid.dimensions * sizeof(uint64_t);
}

bool journal_append_announce(struct journal_ticket *ticket, const struct dataset *dataset, const char *path,
                             struct failure *failure)
{
    struct journal *journal = dataset->file->journal;

    /* Readers look for the index, so it is created last. */
    if (journal_files_own(journal, JOURNAL_DATA, failure) < 0 ||
        journal_files_own(journal, JOURNAL_INDEX, failure) < 0)
        return false;
    *ticket = (struct journal_ticket){find_chain(journal, dataset->address, path, failure),
                                      shared_clock_stamp(journal->clock)};
    return ticket->chain;
}

static bool reserve_staging(struct engine *engine, struct failure *failure)
{
    return buffer_reserve(&engine->journal_data, STAGED_DATA_BYTES, 0, failure) &&
           buffer_reserve(&engine->journal_record, RECORD_BYTES, 0, failure);
}

bool journal_append_open(struct journal_append *append, const struct dataset *dataset,
                         struct journal_ticket ticket, struct failure *failure)
{
    *append = (struct journal_append){
        .journal = dataset->file->journal,
        .dataset = dataset,
        .ticket = ticket,
        .engine = dataset->file->engine,
        .data_end = dataset->file->journal->lengths[JOURNAL_DATA],
        .record_bytes = head_bytes(dataset),
    };
    return reserve_staging(append->engine, failure);
}

bool journal_append_begin(struct journal_append *append, const struct dataset *dataset, const char *path,
                          struct failure *failure)
{
    struct journal_ticket ticket;

    journal_settle(dataset->file->journal);
    return journal_is_intact(dataset->file->journal, failure) &&
           reserve_staging(dataset->file->engine, failure) &&
           journal_append_announce(&ticket, dataset, path, failure) &&
           journal_append_open(append, dataset, ticket, failure);
}

static bool write_data(struct journal_append *append, const void *data, size_t bytes, struct failure *failure)
{
    append->data_end += bytes;
    return journal_files_write(journal_files_own(append->journal, JOURNAL_DATA, failure),
                               append->data_end - bytes, data, bytes, failure);
}

static bool write_staged_data(struct journal_append *append, struct failure *failure)
{
    const size_t bytes = append->data_bytes;
    append->data_bytes = 0;
    return write_data(append, append->engine->journal_data.bytes, bytes, failure);
}

static bool publish(struct journal *journal, enum journal_part part, struct failure *failure)
{
    return !journal->uncached || fdatasync(journal_files_own(journal, part, failure)) == 0 ||
           FAILURE_ERRNO(failure, errno, "writing the journal");
}

static bool write_record(struct journal_append *append, struct failure *failure)
{
    struct journal *journal = append->journal;
    const struct grid *grid = &append->dataset->grid;
    struct journal_record *record = (void *)append->engine->journal_record.bytes;
    const struct journal_link link = {journal->lengths[JOURNAL_INDEX], append->record_bytes};

    if (link.bytes == head_bytes(append->dataset))
        return true;
    *record = (struct journal_record){
        .bytes = link.bytes,
        .address = append->dataset->address,
        .shape = journal_record_shape(grid),
        .dimensions = grid->dimensions,
        .stamp = append->ticket.stamp,
        .previous = append->ticket.chain->head,
    };
    memcpy(record + 1, grid->extent, grid->dimensions * sizeof *grid->extent);
    journal_record_seal(record);
    if (!write_staged_data(append, failure) || !publish(journal, JOURNAL_DATA, failure) ||
        !journal_files_write(journal_files_own(journal, JOURNAL_INDEX, failure), link.offset, record,
                             link.bytes, failure) ||
        !publish(journal, JOURNAL_INDEX, failure))
        return false;

    journal->lengths[JOURNAL_DATA] = append->data_end;
    journal->lengths[JOURNAL_INDEX] += link.bytes;
    append->ticket.chain->head = link;
    append->ticket.chain->records++;
    append->record_bytes = head_bytes(append->dataset);
    return true;
}

/* Lists a piece whose data has just been added. */
static bool add_entry(struct journal_append *append, const struct piece *piece, struct journal_data data,
                      struct failure *failure)
{
    const struct grid *grid = &append->dataset->grid;
    struct buffer *record = &append->engine->journal_record;
    const size_t bytes = sizeof(struct journal_entry) + grid->dimensions * sizeof(uint64_t) +
                         piece_descriptor_bytes(piece, grid->element_bytes);

    if (!buffer_reserve(record, append->record_bytes + bytes, append->record_bytes, failure))
        return false;
    struct journal_entry *entry = (void *)(record->bytes + append->record_bytes);
    data.offset = append->data_end + append->data_bytes - data.bytes;
    data.rank = (uint64_t)append->journal->rank;
    *entry = (struct journal_entry){bytes, data};
    grid_corner(grid, piece->chunk, entry->corner);
    piece_to_descriptor(piece, grid->element_bytes, entry->corner + grid->dimensions);
    append->record_bytes += bytes;
    append->journal->raw_bytes += piece_is_prefiltered(piece) ? grid->chunk_bytes : piece->bytes;
    return append->record_bytes < RECORD_BYTES || write_record(append, failure);
}

static bool add_bytes(struct journal_append *append, const struct piece *piece, const void *bytes,
                      struct journal_data data, struct failure *failure)
{
    const bool staged = data.bytes < STAGED_DATA_BYTES / 4;

    if ((!staged || append->data_bytes + data.bytes > STAGED_DATA_BYTES) &&
        !write_staged_data(append, failure))
        return false;
    if (staged) {
        memcpy(append->engine->journal_data.bytes + append->data_bytes, bytes, data.bytes);
        append->data_bytes += data.bytes;
    } else if (!write_data(append, bytes, data.bytes, failure)) {
        return false;
    }
    data.checksum = crc32_of(0, bytes, data.bytes);
    return add_entry(append, piece, data, failure);
}

static bool add_packed(struct journal_append *append, const struct piece *piece, struct source *source,
                       const struct pipeline *packing, struct failure *failure)
{
    struct buffer *whole = &append->engine->piece[0];
    struct buffer *packed = &append->engine->piece[1];
    struct pipeline_state *codecs = engine_codecs(append->engine, 0, failure);
    const void *bytes = piece_peek(piece, source);
    size_t packed_bytes;

    append->engine->unpacked = NULL;
    if (!bytes && buffer_reserve(whole, piece->bytes, 0, failure) &&
        source->read(source, piece, 0, whole->bytes, piece->bytes, failure))
        bytes = whole->bytes;
    if (!bytes || !codecs || !buffer_reserve(packed, pipeline_bound(packing, piece->bytes), 0, failure) ||
        !pipeline_encode(packing, codecs, bytes, piece->bytes, packed->bytes, &packed_bytes, failure))
        return false;
    if (packed_bytes >= piece->bytes)
        return add_bytes(append, piece, bytes, (struct journal_data){.bytes = piece->bytes}, failure);
    return add_bytes(
        append, piece, packed->bytes,
        (struct journal_data){.bytes = packed_bytes, .shuffle_bytes = (uint32_t)packing->element_bytes},
        failure);
}

bool journal_append_piece(struct journal_append *append, const struct piece *piece, struct source *source,
                          struct failure *failure)
{
    const struct dataset *dataset = append->dataset;
    struct journal_data data = {.bytes = piece->bytes};
    struct pipeline packing;

    if (dataset->has_compress_pipeline && piece->bytes >= LEAST_PACKED_BYTES &&
        piece->bytes <= smaller(MOST_PACKED_BYTES, dataset->grid.chunk_bytes) &&
        append->data_end + append->data_bytes + piece->bytes > SHORT_JOURNAL_BYTES &&
        journal_source_packing(&packing, (uint32_t)dataset->grid.element_bytes))
        return add_packed(append, piece, source, &packing, failure);
    const void *bytes = piece_peek(piece, source);
    if (bytes)
        return add_bytes(append, piece, bytes, data, failure);

    for (uint64_t done = 0; done < piece->bytes; done += STAGED_DATA_BYTES) {
        const size_t part_bytes = smaller(STAGED_DATA_BYTES, piece->bytes - done);
        if (append->data_bytes + part_bytes > STAGED_DATA_BYTES && !write_staged_data(append, failure))
            return false;
        unsigned char *part = append->engine->journal_data.bytes + append->data_bytes;
        if (!source->read(source, piece, done, part, part_bytes, failure))
            return false;
        data.checksum = crc32_of(data.checksum, part, part_bytes);
        append->data_bytes += part_bytes;
    }
    return add_entry(append, piece, data, failure);
}

bool journal_append_stored(struct journal_append *append, uint64_t chunk, uint32_t mask, const void *stored,
                           size_t bytes, struct failure *failure)
{
    const struct piece piece = {.chunk = chunk, .bytes = bytes, .filter_mask = mask};
    return add_bytes(append, &piece, stored, (struct journal_data){.bytes = bytes}, failure);
}

bool journal_append_close(struct journal_append *append, struct failure *failure)
{
    struct journal *journal = append->journal;

    if (failure->failed || !write_record(append, failure))
        for (enum journal_part part = JOURNAL_UNDO; part-- > 0;)
            if (ftruncate(journal_files_own(journal, part, failure), (off_t)journal->lengths[part]) != 0)
                failure_record_errno(failure, errno, "truncating the journal");
    return !failure->failed;
}

bool journal_append_finish(struct journal_append *append, struct failure *failure)
{
    struct journal *journal = append->journal;

    journal_append_close(append, failure);
    if (append->ticket.chain->records == 0)
        free(map_remove(&journal->chains, append->dataset->address));
    shared_clock_outwait(journal->clock, append->ticket.stamp);
    return !failure->failed;
}
