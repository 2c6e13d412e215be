#include "aggregation/deferred/journal/journal_scan.h"

#include "aggregation/deferred/journal/journal_files.h"
#include "aggregation/deferred/journal/journal_promise.h"
#include "aggregation/deferred/journal/journal_source.h"
#include "aggregation/deferred/journal/journal_state.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A block lists at most about 300 chunks, for which the filter errs once in 100 times. */
#define BLOCK_BYTES (16 * KIB)
enum { FILTER_WORDS = 64, FILTER_BITS = 64 * FILTER_WORDS, FILTER_PROBES = 3 };

enum {
    MIN_BLOCKS = 16,
    FRESH_BLOCKS = 4, /* the newest are not merged, so that a read of them stays short */
    MAX_KEYS = 64,    /* more than this would match most filters anyway */
};

#define READ_AHEAD_BYTES (64 * KIB)

struct block {
    uint64_t end;   /* it starts where the one before ends */
    uint64_t stamp; /* of its last record; a rank's stamps never fall */
    uint64_t filter[FILTER_WORDS];
};

struct peer {
    int rank;
    struct block *blocks;
    size_t count;
    size_t capacity;
    unsigned merges;     /* a block is merged up to BLOCK_BYTES, doubled this many times */
    uint64_t mark;       /* an offset in its index */
    uint64_t data_bytes; /* of abandoned journals */
};

struct journal_scan {
    struct journal_source source;
    struct journal *journal;
    size_t max_blocks;   /* for each rank; past it, blocks are merged */
    struct map peers;    /* by rank: those that have an index */
    struct map datasets; /* by address: those that have pending writes */
    struct journal_totals totals;
    struct buffer records;
    struct journal_memo memo;
};

/* Walks the records of part of an index. */
struct cursor {
    int rank;
    int fd;
    uint64_t offset;
    uint64_t end;
    uint64_t loaded_offset;
    uint64_t loaded_end;
};

/* The next `bytes`; NULL if there are not so many, or on failure. */
static const void *look(struct journal_scan *scan, struct cursor *cursor, uint64_t bytes,
                        struct failure *failure)
{
    if (bytes > cursor->end - cursor->offset)
        return NULL;
    if (cursor->offset + bytes > cursor->loaded_end) {
        size_t loaded = smaller(larger(bytes, READ_AHEAD_BYTES), cursor->end - cursor->offset);
        if (!buffer_reserve(&scan->records, loaded, 0, failure) ||
            !journal_files_read(cursor->fd, cursor->offset, scan->records.bytes, loaded, failure))
            return NULL;
        cursor->loaded_offset = cursor->offset;
        cursor->loaded_end = cursor->offset + loaded;
    }
    return scan->records.bytes + (cursor->offset - cursor->loaded_offset);
}

/* NULL at the end, at a record that is still being written, and on failure. */
static const struct journal_record *next_record(struct journal_scan *scan, struct cursor *cursor,
                                                struct failure *failure)
{
    const struct journal_record *record = look(scan, cursor, sizeof *record, failure);
    const bool has_sound_head = record && journal_record_has_sound_head(record);

    if (has_sound_head)
        record = look(scan, cursor, record->bytes, failure);
    if (!record)
        return NULL;
    if (!has_sound_head || !journal_record_has_sound_body(record)) {
        /* NFS can show a file's new length before all of its new pages. */
        if (!scan->journal->uncached)
            journal_files_damaged(cursor->rank, JOURNAL_INDEX, failure);
        return NULL;
    }
    cursor->offset += record->bytes;
    return record;
}

/* The key of all the chunks whose corners start alike. With no dimensions, that is the whole dataset. */
static uint64_t key_of(uint64_t address, const uint64_t *corner, uint64_t dimensions)
{
    uint64_t key = hash_mix(0, address);
    for (uint64_t d = 0; d < dimensions; d++)
        key = hash_mix(key, corner[d]);
    return key;
}

static void filter_add(struct block *block, uint64_t key)
{
    for (int probe = 0; probe < FILTER_PROBES; probe++, key /= FILTER_BITS)
        block->filter[key % FILTER_BITS / 64] |= (uint64_t)1 << key % 64;
}

static bool filter_may_have(const struct block *block, uint64_t key)
{
    for (int probe = 0; probe < FILTER_PROBES; probe++, key /= FILTER_BITS)
        if (!(block->filter[key % FILTER_BITS / 64] >> key % 64 & 1))
            return false;
    return true;
}

static uint64_t block_start(const struct peer *peer, size_t block)
{
    return block > 0 ? peer->blocks[block - 1].end : 0;
}

static uint64_t block_bytes(const struct peer *peer, size_t block)
{
    return peer->blocks[block].end - block_start(peer, block);
}

/* Merges each block from `first` on, but for the fresh ones, into the one before while that is small. */
static void merge_blocks(struct peer *peer, size_t first)
{
    size_t count = first;

    for (size_t i = first; i < peer->count; i++) {
        struct block block = peer->blocks[i];
        if (i + FRESH_BLOCKS <= peer->count && block_bytes(peer, count - 1) < BLOCK_BYTES << peer->merges) {
            count--;
            for (size_t word = 0; word < FILTER_WORDS; word++)
                block.filter[word] |= peer->blocks[count].filter[word];
        }
        peer->blocks[count++] = block;
    }
    peer->count = count;
}

/* The block that the next record joins; or NULL. */
static struct block *open_block(const struct journal_scan *scan, struct peer *peer, struct failure *failure)
{
    const uint64_t end = block_start(peer, peer->count);

    if (peer->count == 0 || block_bytes(peer, peer->count - 1) >= BLOCK_BYTES) {
        if (peer->count > FRESH_BLOCKS)
            merge_blocks(peer, peer->count - FRESH_BLOCKS);
        while (peer->count >= scan->max_blocks) {
            peer->merges++;
            merge_blocks(peer, 1);
        }
        if (!MEMORY_GROW(&peer->blocks, &peer->capacity, peer->count + 1, failure))
            return NULL;
        peer->blocks[peer->count++] = (struct block){.end = end};
    }
    return &peer->blocks[peer->count - 1];
}

struct journal_dataset *journal_scan_note_extent(struct journal *journal, uint64_t address, uint64_t shape,
                                                 const uint64_t *extent, uint64_t dimensions,
                                                 struct failure *failure)
{
    struct journal_dataset *dataset = map_get(&journal->scan->datasets, address);

    if (!dataset) {
        dataset = failure_calloc(failure, 1, sizeof *dataset);
        if (!dataset || !map_add(&journal->scan->datasets, address, dataset, failure)) {
            free(dataset);
            return NULL;
        }
        dataset->shape = shape;
    }
    for (uint64_t d = 0; d < dimensions; d++)
        dataset->extent[d] = larger(dataset->extent[d], extent[d]);
    return dataset;
}

static bool note_dataset(struct journal_scan *scan, const struct journal_record *record,
                         struct failure *failure)
{
    struct journal_dataset *dataset =
        journal_scan_note_extent(scan->journal, record->address, record->shape, journal_record_extent(record),
                                 record->dimensions, failure);

    for (size_t i = 0; dataset && i < SUMS; i++)
        dataset->sums[i].horizon = smaller(dataset->sums[i].horizon, record->stamp.time - 1);
    return dataset;
}

static bool note_entries(struct journal_scan *scan, const struct peer *peer, struct block *block,
                         const struct journal_record *record, struct failure *failure)
{
    filter_add(block, key_of(record->address, NULL, 0));
    for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
        const struct journal_data *data = &entry->data;
        if (scan->journal->abandoned &&
            (data->rank != (uint64_t)peer->rank || data->offset > peer->data_bytes ||
             data->bytes > peer->data_bytes - data->offset))
            return FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %d.data is cut short", peer->rank);
        scan->totals.data_bytes += data->bytes;
        filter_add(block, key_of(record->address, entry->corner, 1));
        filter_add(block, key_of(record->address, entry->corner, record->dimensions));
    }
    return true;
}

static bool note_record(struct journal_scan *scan, struct peer *peer, const struct journal_record *record,
                        struct failure *failure)
{
    struct shared_clock *clock = scan->journal->clock;
    struct block *block = open_block(scan, peer, failure);

    if (!block ||
        (!journal_state_covers(&scan->journal->state, record, NULL) &&
         !(note_dataset(scan, record, failure) && note_entries(scan, peer, block, record, failure))))
        return false;
    scan->totals.highest_stamp = larger(scan->totals.highest_stamp, record->stamp.time);
    if (!scan->journal->abandoned)
        clock->last_stamp = larger(clock->last_stamp, record->stamp.time);
    block->end += record->bytes;
    block->stamp = record->stamp.time;
    return true;
}

/* An index that has not grown is not opened. */
static bool catch_up(struct journal_scan *scan, struct peer *peer, struct failure *failure)
{
    struct journal *journal = scan->journal;
    struct cursor cursor = {peer->rank, .offset = block_start(peer, peer->count),
                            .end = journal->lengths[JOURNAL_INDEX]};

    if ((journal->abandoned || peer->rank != journal->rank) &&
        !journal_files_measure(journal, peer->rank, JOURNAL_INDEX, &cursor.end, failure))
        return false;
    if (cursor.end <= cursor.offset)
        return true;
    if (journal->abandoned &&
        !journal_files_measure(journal, peer->rank, JOURNAL_DATA, &peer->data_bytes, failure))
        return false;

    cursor.fd = journal_files_get(journal, peer->rank, JOURNAL_INDEX, failure);
    for (const struct journal_record *record; (record = next_record(scan, &cursor, failure));)
        if (!note_record(scan, peer, record, failure))
            return false;
    scan->totals.torn |= cursor.offset < cursor.end;
    return !failure->failed;
}

static bool add_peer(struct journal_scan *scan, int rank, struct failure *failure)
{
    if (rank < 0 || map_get(&scan->peers, (uint64_t)rank))
        return true;

    struct peer *peer = failure_calloc(failure, 1, sizeof *peer);
    if (!peer || !map_add(&scan->peers, (uint64_t)rank, peer, failure)) {
        free(peer);
        return false;
    }
    peer->rank = rank;
    return true;
}

static bool add_named_peer(const char *name, void *context, struct failure *failure)
{
    struct journal_scan *scan = context;
    return add_peer(scan, journal_files_rank(scan->journal, name, JOURNAL_INDEX), failure);
}

static bool find_peers(struct journal_scan *scan, struct failure *failure)
{
    const struct journal *journal = scan->journal;

    if (scan->peers.count == journal->state.ranks)
        return true;
    if (!journal->uncached)
        return journal_folder_list(&journal->folder, add_named_peer, scan, failure);
    for (int rank = 0; rank < (int)journal->state.ranks; rank++)
        if (!add_peer(scan, rank, failure))
            return false;
    return true;
}

static struct journal_scan *create_scan(struct journal *journal, struct failure *failure)
{
    struct journal_scan *scan = failure_calloc(failure, 1, sizeof *scan);
    if (!scan)
        return NULL;

    scan->source = journal_source_of(journal);
    scan->journal = journal;
    scan->max_blocks =
        larger(journal->scan_bytes / larger(journal->state.ranks, 1) / sizeof(struct block), MIN_BLOCKS);
    return scan;
}

static bool catch_up_with_all(struct journal_scan *scan, struct failure *failure)
{
    if ((scan->journal->background && !journal_promise_await_all(scan->journal, failure)) ||
        !find_peers(scan, failure))
        return false;
    for (size_t i = 0; i < scan->peers.capacity; i++)
        if (scan->peers.slots[i].value && !catch_up(scan, scan->peers.slots[i].value, failure))
            return false;
    return true;
}

bool journal_scan_update(struct journal *journal, struct failure *failure)
{
    if (!journal->scan)
        journal->scan = create_scan(journal, failure);
    struct journal_scan *scan = journal->scan;
    if (!scan)
        return false;
    if (!*journal->folder.path)
        return true;

    if (journal->uncached)
        journal_files_close(journal);

    struct failure first = {0};
    if (catch_up_with_all(scan, &first))
        return true;
    return journal_files_follow(journal) ? catch_up_with_all(scan, failure)
                                         : FAILURE_AS(failure, first.kind, "%s", first.cause);
}

const struct map *journal_scan_datasets(const struct journal *journal)
{
    return &journal->scan->datasets;
}

struct journal_totals journal_scan_totals(const struct journal *journal)
{
    return journal->scan->totals;
}

bool journal_scan_has(const struct journal *journal, uint64_t address)
{
    const struct map *datasets = &journal->scan->datasets;
    return address ? map_get(datasets, address) != NULL : datasets->count > 0;
}

/* Gives the number of distinct keys of that length among the wanted chunks, or 0 if they are too many. */
static size_t list_keys(const struct journal_window *window, unsigned dimensions, uint64_t *keys)
{
    const struct dataset *dataset = window->dataset;
    uint64_t corner[MAX_DIMENSIONS];
    size_t count = 0;

    for (size_t i = 0; window->wanted && i < window->wanted->count; i++) {
        grid_corner(&dataset->grid, window->wanted->items[i].chunk, corner);
        const uint64_t key = key_of(dataset->address, corner, dimensions);
        if (count > 0 && key == keys[count - 1])
            continue;
        if (count == MAX_KEYS)
            return 0;
        keys[count++] = key;
    }
    return count;
}

/*
 * A block concerns the window only if its filter may have one of these: the keys of the chunks, or else of
 * their slabs across the first dimension, or else of the dataset. Gives their number.
 */
static size_t keys_of_window(const struct journal_window *window, uint64_t *keys)
{
    size_t count = list_keys(window, window->dataset->grid.dimensions, keys);

    if (count == 0)
        count = list_keys(window, 1, keys);
    if (count == 0)
        keys[count++] = key_of(window->dataset->address, NULL, 0);
    return count;
}

static bool offer_block(struct journal_scan *scan, const struct peer *peer, size_t block, uint64_t from,
                        struct journal_window *window, struct failure *failure)
{
    struct cursor cursor = {peer->rank, journal_files_get(scan->journal, peer->rank, JOURNAL_INDEX, failure),
                            .offset = larger(from, block_start(peer, block)), .end = peer->blocks[block].end};

    while (cursor.offset < cursor.end) {
        const struct journal_record *record = cursor.fd >= 0 ? next_record(scan, &cursor, failure) : NULL;
        if (!record)
            return journal_files_damaged(peer->rank, JOURNAL_INDEX, failure);
        if (record->address == window->dataset->address &&
            !journal_state_covers(&scan->journal->state, record, NULL) &&
            !journal_window_offer(window, record, peer->rank, failure))
            return false;
    }
    return true;
}

static bool offer_peer(struct journal_scan *scan, const struct peer *peer, uint64_t from,
                       const uint64_t *keys, size_t key_count, struct journal_window *window,
                       struct failure *failure)
{
    size_t block = peer->count;

    while (block > 0 && peer->blocks[block - 1].end > from && peer->blocks[block - 1].stamp > window->horizon)
        block--;
    for (; block < peer->count; block++) {
        size_t key = 0;
        while (key < key_count && !filter_may_have(&peer->blocks[block], keys[key]))
            key++;
        if (key < key_count && !offer_block(scan, peer, block, from, window, failure))
            return false;
    }
    return true;
}

bool journal_scan_fill(struct journal *journal, struct journal_window *window, bool recent,
                       struct failure *failure)
{
    struct journal_scan *scan = journal->scan;
    uint64_t keys[MAX_KEYS];
    const size_t key_count = keys_of_window(window, keys);

    journal_window_advance(window);
    for (size_t i = 0; i < scan->peers.capacity; i++) {
        const struct peer *peer = scan->peers.slots[i].value;
        if (peer && !offer_peer(scan, peer, recent ? peer->mark : 0, keys, key_count, window, failure))
            return false;
    }
    journal_window_sort(window);
    return true;
}

uint64_t journal_scan_horizon(const struct journal *journal, size_t depth, size_t share)
{
    const struct map *peers = &journal->scan->peers;
    uint64_t horizon = 0;

    for (size_t i = 0; i < peers->capacity; i++) {
        const struct peer *peer = peers->slots[i].value;
        if (!peer || depth >= peer->count)
            continue;
        const struct block *older = &peer->blocks[peer->count - 1 - depth];
        const uint64_t end = block_start(peer, peer->count);
        if (end - older->end <= end / share)
            horizon = larger(horizon, older->stamp);
    }
    return horizon;
}

void journal_scan_mark(struct journal *journal)
{
    const struct map *peers = &journal->scan->peers;

    for (size_t i = 0; i < peers->capacity; i++) {
        struct peer *peer = peers->slots[i].value;
        if (peer)
            peer->mark = block_start(peer, peer->count);
    }
}

struct journal_memo *journal_scan_memo(struct journal *journal)
{
    return &journal->scan->memo;
}

struct source *journal_scan_source(struct journal *journal)
{
    return &journal->scan->source.source;
}

static void free_peer(void *peer)
{
    free(((struct peer *)peer)->blocks);
    free(peer);
}

static void free_dataset(void *item)
{
    struct journal_dataset *dataset = item;

    for (size_t i = 0; i < COUNT_OF(dataset->sums); i++)
        map_free(&dataset->sums[i].terms, free);
    buffer_free(&dataset->creation);
    free(dataset);
}

void journal_scan_free(struct journal *journal)
{
    struct journal_scan *scan = journal->scan;
    if (!scan)
        return;

    map_free(&scan->peers, free_peer);
    map_free(&scan->datasets, free_dataset);
    buffer_free(&scan->records);
    free(scan);
    journal->scan = NULL;
}
