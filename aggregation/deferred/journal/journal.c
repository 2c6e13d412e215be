#include "aggregation/deferred/journal/journal.h"

#include "support/clock.h"
#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Enough to make a system call's cost small, and little enough to stay in the L2 cache. */
#define STAGED_DATA_BYTES (256 * KIB)

/* Readers take a record whole, so one ends with the entry that passes this size. */
#define RECORD_BYTES (32 * KIB)

bool journal_create_files(struct journal *journal, struct failure *failure)
{
    if (journal->folder < 0)
        return FAILURE(failure, "%s", journal->homeless.cause);

    /* Readers look for the index, so it comes last. */
    for (enum journal_part part = 0; part < JOURNAL_PARTS; part++) {
        if (journal->fds[part] < 0)
            journal->fds[part] = journal_part_open(journal->folder, journal->team->rank, part, true, failure);
        if (journal->fds[part] < 0)
            return false;
    }
    return true;
}

void journal_set_clock(struct journal *journal, uint64_t highest, struct failure *failure)
{
    team_wait(journal->team, failure);
    journal->clock_origin = clock_nanoseconds();
    team_broadcast(&journal->node, 0, &journal->clock_origin, sizeof journal->clock_origin, failure);
    journal->stamp_at_origin = journal->last_stamp = highest;
}

static uint64_t next_stamp(struct journal *journal)
{
    uint64_t elapsed = larger(clock_nanoseconds(), journal->clock_origin) - journal->clock_origin;
    journal->last_stamp = larger(journal->last_stamp + 1, journal->stamp_at_origin + elapsed);
    return journal->last_stamp;
}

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
    chain->address = address;
    memcpy(chain->path, path, path_bytes);
    return chain;
}

bool journal_begin(struct journal_append *append, const struct dataset *dataset, const char *path,
                   struct failure *failure)
{
    struct journal *journal = dataset->file->journal;

    if (!journal_create_files(journal, failure) ||
        !buffer_reserve(&dataset->file->engine->journal_data, STAGED_DATA_BYTES, 0, failure) ||
        !buffer_reserve(&dataset->file->engine->journal_record, RECORD_BYTES, 0, failure))
        return false;
    *append = (struct journal_append){
        .journal = journal,
        .dataset = dataset,
        .chain = find_chain(journal, dataset->address, path, failure),
        .engine = dataset->file->engine,
        .stamp = next_stamp(journal),
        .data_end = journal->lengths[JOURNAL_DATA],
        .record_bytes = sizeof(struct journal_record),
    };
    return append->chain != NULL;
}

static bool write_data(struct journal_append *append, const void *data, size_t bytes, struct failure *failure)
{
    append->data_end += bytes;
    return journal_part_write(append->journal->fds[JOURNAL_DATA], append->data_end - bytes, data, bytes,
                              failure);
}

static bool write_staged_data(struct journal_append *append, struct failure *failure)
{
    const size_t bytes = append->data_bytes;
    append->data_bytes = 0;
    return write_data(append, append->engine->journal_data.bytes, bytes, failure);
}

static bool publish(const struct journal *journal, enum journal_part part, struct failure *failure)
{
    return !journal->uncached || fdatasync(journal->fds[part]) == 0 ||
           FAILURE(failure, "writing the journal: %s", strerror(errno));
}

static bool write_record(struct journal_append *append, struct failure *failure)
{
    struct journal *journal = append->journal;
    struct journal_record *record = (void *)append->engine->journal_record.bytes;
    const struct journal_link link = {journal->lengths[JOURNAL_INDEX], append->record_bytes};

    if (link.bytes == sizeof *record)
        return true;
    *record = (struct journal_record){
        .bytes = link.bytes,
        .address = append->dataset->address,
        .stamp = append->stamp,
        .dimensions = append->dataset->grid.dimensions,
        .previous = append->chain->head,
    };
    record->checksum = journal_record_checksum(record);
    if (!write_staged_data(append, failure) || !publish(journal, JOURNAL_DATA, failure) ||
        !journal_part_write(journal->fds[JOURNAL_INDEX], link.offset, record, link.bytes, failure) ||
        !publish(journal, JOURNAL_INDEX, failure))
        return false;

    journal->lengths[JOURNAL_DATA] = append->data_end;
    journal->lengths[JOURNAL_INDEX] += link.bytes;
    append->chain->head = link;
    append->chain->records++;
    append->record_bytes = sizeof *record;
    return true;
}

/* Lists a piece whose data has just been added. */
static bool add_entry(struct journal_append *append, const struct piece *piece, struct failure *failure)
{
    const struct grid *grid = &append->dataset->grid;
    struct buffer *record = &append->engine->journal_record;
    const size_t bytes = sizeof(struct journal_entry) + grid->dimensions * sizeof(uint64_t) +
                         piece_descriptor_bytes(piece, grid->element_bytes);

    if (!buffer_reserve(record, append->record_bytes + bytes, append->record_bytes, failure))
        return false;
    struct journal_entry *entry = (void *)(record->bytes + append->record_bytes);
    entry->bytes = bytes;
    entry->data_offset = append->data_end + append->data_bytes - piece->bytes;
    grid_corner(grid, piece->chunk, entry->corner);
    piece_to_descriptor(piece, grid->element_bytes, entry->corner + grid->dimensions);
    append->record_bytes += bytes;
    return append->record_bytes < RECORD_BYTES || write_record(append, failure);
}

static bool add_bytes(struct journal_append *append, const void *data, size_t bytes, struct failure *failure)
{
    if (bytes >= STAGED_DATA_BYTES / 4)
        return write_staged_data(append, failure) && write_data(append, data, bytes, failure);
    if (append->data_bytes + bytes > STAGED_DATA_BYTES && !write_staged_data(append, failure))
        return false;
    memcpy(append->engine->journal_data.bytes + append->data_bytes, data, bytes);
    append->data_bytes += bytes;
    return true;
}

bool journal_add(struct journal_append *append, const struct piece *piece, struct source *source,
                 struct failure *failure)
{
    const void *data = piece_peek(piece, source);
    if (data)
        return add_bytes(append, data, piece->bytes, failure) && add_entry(append, piece, failure);

    for (uint64_t done = 0; done < piece->bytes; done += STAGED_DATA_BYTES) {
        size_t bytes = smaller(STAGED_DATA_BYTES, piece->bytes - done);
        if (append->data_bytes + bytes > STAGED_DATA_BYTES && !write_staged_data(append, failure))
            return false;
        if (!source->read(source, piece, done, append->engine->journal_data.bytes + append->data_bytes, bytes,
                          failure))
            return false;
        append->data_bytes += bytes;
    }
    return add_entry(append, piece, failure);
}

bool journal_add_stored(struct journal_append *append, uint64_t chunk, uint32_t mask, const void *stored,
                        size_t bytes, struct failure *failure)
{
    const struct piece piece = {.chunk = chunk, .bytes = bytes, .filter_mask = mask};
    return add_bytes(append, stored, bytes, failure) && add_entry(append, &piece, failure);
}

static bool cut_to_lengths(const struct journal *journal, struct failure *failure)
{
    for (enum journal_part part = JOURNAL_PARTS; part-- > 0;)
        if (journal->fds[part] >= 0 && ftruncate(journal->fds[part], (off_t)journal->lengths[part]) != 0)
            return FAILURE(failure, "truncating the journal: %s", strerror(errno));
    return true;
}

bool journal_finish(struct journal_append *append, struct failure *failure)
{
    if (failure->failed || !write_record(append, failure))
        cut_to_lengths(append->journal, failure);
    if (append->chain->records == 0)
        free(map_remove(&append->journal->chains, append->dataset->address));
    return !failure->failed;
}

bool journal_settle(struct journal *journal, uint64_t address, uint64_t stamp, struct failure *failure)
{
    uint64_t *settled = map_get(&journal->settled, address);

    free(map_remove(&journal->chains, address));
    if (!settled) {
        settled = failure_calloc(failure, 1, sizeof *settled);
        if (!settled || !map_add(&journal->settled, address, settled, failure)) {
            free(settled);
            return false;
        }
    }
    *settled = stamp;
    return true;
}

bool journal_is_settled(const struct journal *journal, const struct journal_record *record)
{
    const uint64_t *settled = map_get(&journal->settled, record->address);
    return settled && record->stamp <= *settled;
}

bool journal_clear(struct journal *journal, struct failure *failure)
{
    memset(journal->lengths, 0, sizeof journal->lengths);
    map_free(&journal->settled, free);
    return cut_to_lengths(journal, failure);
}

void journal_close(struct journal *journal)
{
    for (enum journal_part part = 0; part < JOURNAL_PARTS; part++)
        if (journal->fds[part] >= 0)
            close(journal->fds[part]);
    map_free(&journal->chains, free);
    map_free(&journal->settled, free);
}
