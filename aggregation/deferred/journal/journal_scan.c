#include "aggregation/deferred/journal/journal_scan.h"

#include "support/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A block lists at most about 300 chunks, for which the filter errs once in 100 times. */
#define BLOCK_BYTES (16 * KIB)
enum { FILTER_WORDS = 64, FILTER_BITS = 64 * FILTER_WORDS, FILTER_PROBES = 3 };

enum {
    MIN_BLOCKS = 16,
    FRESH_BLOCKS = 4, /* the newest are not merged, so that a read of them stays short */
    MAX_KEYS = 64,    /* more than this would match most filters anyway */
    OPEN_PEERS = 16   /* the program needs descriptors too */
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
    unsigned merges; /* a block is merged up to BLOCK_BYTES, doubled this many times */
    uint64_t mark;   /* an offset in its index */
};

struct journal_scan {
    struct source source; /* first, so that it leads to the rest */
    struct journal *journal;
    size_t max_blocks;   /* for each rank; past it, blocks are merged */
    struct map peers;    /* by rank: those that have an index */
    struct map datasets; /* the addresses that have pending writes */
    struct buffer records;
    struct journal_memo memo;
    struct open_peer {
        int rank;
        int fds[JOURNAL_PARTS];
    } open[OPEN_PEERS];
};

/* Walks the records of part of an index. */
struct cursor {
    int fd;
    uint64_t offset;
    uint64_t end;
    uint64_t loaded_offset;
    uint64_t loaded_end;
};

static void close_peer(struct open_peer *open)
{
    for (enum journal_part part = 0; part < JOURNAL_PARTS; part++) {
        if (open->fds[part] >= 0)
            close(open->fds[part]);
        open->fds[part] = -1;
    }
}

static void close_peers(struct journal_scan *scan)
{
    for (size_t i = 0; i < OPEN_PEERS; i++)
        close_peer(&scan->open[i]);
}

/* Good until the next call; or -1. */
static int descriptor_of(struct journal_scan *scan, int rank, enum journal_part part, struct failure *failure)
{
    struct open_peer *open = &scan->open[rank % OPEN_PEERS];

    if (rank == scan->journal->team->rank)
        return scan->journal->fds[part];
    if (open->rank != rank)
        close_peer(open);
    open->rank = rank;
    if (open->fds[part] < 0)
        open->fds[part] = journal_part_open(scan->journal->folder, rank, part, false, failure);
    return open->fds[part];
}

static bool read_piece(struct source *source, const struct piece *piece, uint64_t position, void *out,
                       size_t bytes, struct failure *failure)
{
    int fd = descriptor_of((struct journal_scan *)source, piece->rank, JOURNAL_DATA, failure);
    return fd >= 0 && journal_part_read(fd, piece->source_origin + position, out, bytes, failure);
}

/* The next `bytes`; NULL if there are not so many, or on failure. */
static const void *look(struct journal_scan *scan, struct cursor *cursor, uint64_t bytes,
                        struct failure *failure)
{
    if (bytes > cursor->end - cursor->offset)
        return NULL;
    if (cursor->offset + bytes > cursor->loaded_end) {
        size_t loaded = smaller(larger(bytes, READ_AHEAD_BYTES), cursor->end - cursor->offset);
        if (!buffer_reserve(&scan->records, loaded, 0, failure) ||
            !journal_part_read(cursor->fd, cursor->offset, scan->records.bytes, loaded, failure))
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
    if (record)
        record = look(scan, cursor, larger(record->bytes, sizeof *record), failure);
    if (!record)
        return NULL;

    if (record->bytes <= sizeof *record || record->bytes % sizeof(uint64_t) != 0 ||
        record->checksum != journal_record_checksum(record)) {
        /* NFS can show a file's new length before all of its new pages. */
        if (!scan->journal->uncached)
            failure_record(failure, "a journal's index is damaged");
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

static bool note_record(struct journal_scan *scan, struct peer *peer, const struct journal_record *record,
                        struct failure *failure)
{
    struct block *block = open_block(scan, peer, failure);
    if (!block)
        return false;

    if (!journal_is_settled(scan->journal, record)) {
        if (!map_get(&scan->datasets, record->address) &&
            !map_add(&scan->datasets, record->address, scan, failure))
            return false;
        filter_add(block, key_of(record->address, NULL, 0));
        for (const struct journal_entry *entry = NULL; (entry = journal_record_next(record, entry));) {
            filter_add(block, key_of(record->address, entry->corner, 1));
            filter_add(block, key_of(record->address, entry->corner, record->dimensions));
        }
    }
    scan->journal->last_stamp = larger(scan->journal->last_stamp, record->stamp);
    block->end += record->bytes;
    block->stamp = record->stamp;
    return true;
}

static bool catch_up(struct journal_scan *scan, struct peer *peer, struct failure *failure)
{
    struct cursor cursor = {.fd = descriptor_of(scan, peer->rank, JOURNAL_INDEX, failure),
                            .offset = block_start(peer, peer->count)};
    struct stat status;

    if (cursor.fd < 0 || fstat(cursor.fd, &status) != 0)
        return FAILURE(failure, "reading a journal: %s", strerror(errno));
    cursor.end = larger((uint64_t)status.st_size, cursor.offset);
    for (const struct journal_record *record; (record = next_record(scan, &cursor, failure));)
        if (!note_record(scan, peer, record, failure))
            return false;
    return !failure->failed;
}

static bool add_peer(struct journal_scan *scan, int rank, struct failure *failure)
{
    if (rank < 0 || rank >= scan->journal->team->size || map_get(&scan->peers, (uint64_t)rank))
        return true;

    struct peer *peer = failure_calloc(failure, 1, sizeof *peer);
    if (!peer || !map_add(&scan->peers, (uint64_t)rank, peer, failure)) {
        free(peer);
        return false;
    }
    peer->rank = rank;
    return true;
}

static bool find_peers(struct journal_scan *scan, struct failure *failure)
{
    const struct journal *journal = scan->journal;
    struct stat status;
    bool added = true;

    if (scan->peers.count == (size_t)journal->team->size)
        return true;
    if (journal->uncached) {
        for (int rank = 0; added && rank < journal->team->size; rank++)
            added = add_peer(scan, rank, failure);
        return added;
    }

    if (fstat(journal->folder, &status) == 0 && status.st_nlink == 0)
        return FAILURE(failure, "the journals' folder has been removed");
    DIR *listing = journal_folder_list(journal->folder);
    if (!listing)
        return FAILURE(failure, "listing the journals: %s", strerror(errno));
    for (const struct dirent *entry; added && (errno = 0, entry = readdir(listing));)
        added = add_peer(scan, journal_part_indexed_rank(entry->d_name), failure);
    if (added && errno != 0)
        added = FAILURE(failure, "listing the journals: %s", strerror(errno));
    closedir(listing);
    return added;
}

static struct journal_scan *create_scan(const struct file *file, struct failure *failure)
{
    struct journal_scan *scan = failure_calloc(failure, 1, sizeof *scan);
    if (!scan)
        return NULL;

    const uint64_t share = engine_budget_bytes(&file->settings, FOR_SUMMARIES) / (uint64_t)file->team.size;
    scan->source.read = read_piece;
    scan->journal = file->journal;
    scan->max_blocks = larger(share / sizeof(struct block), MIN_BLOCKS);
    for (size_t i = 0; i < OPEN_PEERS; i++)
        scan->open[i] = (struct open_peer){.fds = {-1, -1}};
    return scan;
}

bool journal_scan_update(struct file *file, struct failure *failure)
{
    if (!file->journal->scan)
        file->journal->scan = create_scan(file, failure);
    struct journal_scan *scan = file->journal->scan;
    if (!scan)
        return false;
    if (file->journal->folder < 0)
        return true;

    if (file->journal->uncached)
        close_peers(scan);
    if (!find_peers(scan, failure))
        return false;
    for (size_t i = 0; i < scan->peers.capacity; i++)
        if (scan->peers.slots[i].value && !catch_up(scan, scan->peers.slots[i].value, failure))
            return false;
    return true;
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
    struct cursor cursor = {.fd = descriptor_of(scan, peer->rank, JOURNAL_INDEX, failure),
                            .offset = larger(from, block_start(peer, block)),
                            .end = peer->blocks[block].end};

    while (cursor.offset < cursor.end) {
        const struct journal_record *record = cursor.fd >= 0 ? next_record(scan, &cursor, failure) : NULL;
        if (!record)
            return FAILURE(failure, "a journal's index is damaged");
        if (record->address == window->dataset->address && !journal_is_settled(scan->journal, record) &&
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
    return &journal->scan->source;
}

static void free_peer(void *peer)
{
    free(((struct peer *)peer)->blocks);
    free(peer);
}

void journal_scan_free(struct journal *journal)
{
    struct journal_scan *scan = journal->scan;
    if (!scan)
        return;

    close_peers(scan);
    map_free(&scan->peers, free_peer);
    map_free(&scan->datasets, NULL);
    buffer_free(&scan->records);
    buffer_free(&scan->memo.raw);
    free(scan);
    journal->scan = NULL;
}
