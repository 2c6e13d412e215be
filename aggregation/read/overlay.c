#include "aggregation/read/overlay.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/deferred/deferred.h"
#include "aggregation/deferred/journal/journal_scan.h"
#include "aggregation/geometry/coverage.h"
#include "aggregation/store/store.h"
#include "support/numbers.h"

#include <stdlib.h>

/* A search among the newest records may be in vain, so it takes at most this share of an index. */
enum { NEWEST_SHARE = 4, NEWEST_GROWTH = 4 };

/* Goes through the chunks that have pending writes, in order, and works out what each would hold. */
struct overlay {
    struct chunk_filter filter;
    struct journal *journal;
    struct journal_window window;
    size_t next;            /* in the window */
    bool recent;            /* only the pieces that the memo lacks are of interest */
    struct builder builder; /* of the present chunk; a base of BASE_FILE means that it has no pending piece */
    struct piece last;      /* that was applied; what it points to may be gone */
};

/* With `wanted`, only the chunks of those pieces. Call stop() whatever the result. */
static bool start(struct overlay *overlay, const struct dataset *dataset, const struct pieces *wanted,
                  struct failure *failure)
{
    *overlay = (struct overlay){.filter = {.dataset = dataset}, .window = {dataset, wanted}};
    if (!dataset->file->journal || (wanted && wanted->count == 0))
        return true;
    if (!journal_scan_update(dataset->file->journal, failure))
        return false;
    if (journal_scan_has(dataset->file->journal, dataset->address))
        overlay->journal = dataset->file->journal;
    return true;
}

static bool stop(struct overlay *overlay, const struct failure *failure)
{
    journal_window_free(&overlay->window);
    chunk_filter_close(&overlay->filter);
    return !failure->failed;
}

static void restart(struct overlay *overlay, uint64_t horizon)
{
    struct journal_window *window = &overlay->window;

    journal_window_free(window);
    *window =
        (struct journal_window){.dataset = window->dataset, .wanted = window->wanted, .horizon = horizon};
    overlay->next = 0;
    overlay->recent = false;
}

/* NULL after the last, and on failure. */
static const struct piece *next_piece(struct overlay *overlay, struct failure *failure)
{
    struct journal_window *window = &overlay->window;

    while (overlay->next == window->pieces.count) {
        if (!overlay->journal || journal_window_is_last(window) ||
            !journal_scan_fill(overlay->journal, window, overlay->recent, failure))
            return NULL;
        overlay->next = 0;
    }
    return &window->pieces.items[overlay->next];
}

/* `room` may be NULL. */
static void begin_chunk(struct overlay *overlay, uint64_t chunk, enum base base, void *room)
{
    overlay->builder = (struct builder){&overlay->filter, 0, chunk, base, .room = room};
}

static bool apply(struct overlay *overlay, const struct piece *piece, struct failure *failure)
{
    overlay->last = *piece;
    return builder_add(&overlay->builder, piece, journal_scan_source(overlay->journal), failure);
}

static bool deliver_chunk(struct overlay *overlay, struct request *request, const struct piece *wanted,
                          struct failure *failure)
{
    const void *raw = builder_raw(&overlay->builder, failure);
    return raw && request_deliver(request, wanted, raw, failure);
}

/* Applies the present chunk's pieces, which are the next ones if it has any. */
static bool apply_all(struct overlay *overlay, struct failure *failure)
{
    for (const struct piece *piece;
         (piece = next_piece(overlay, failure)) && piece->chunk == overlay->builder.chunk; overlay->next++)
        if (!apply(overlay, piece, failure))
            return false;
    return !failure->failed;
}

static bool build(struct overlay *overlay, uint64_t chunk, struct failure *failure)
{
    begin_chunk(overlay, chunk, BASE_FILE, NULL);
    return apply_all(overlay, failure);
}

/* Takes up where the memo left off. It cannot if a late piece belongs before the memo's last. */
static bool resume(struct overlay *overlay, const struct journal_memo *memo, struct failure *failure)
{
    overlay->recent = true;
    const struct piece *first = next_piece(overlay, failure);
    if (first && piece_compare(first, &memo->last) <= 0) {
        restart(overlay, 0);
        return false;
    }
    overlay->last = memo->last;
    return true;
}

/* Turns the memo to the one chunk of a read. NULL if the read has more, or the chunk is too large. */
static const struct journal_memo *turn_memo(const struct overlay *overlay, const struct pieces *wanted)
{
    const struct dataset *dataset = overlay->filter.dataset;

    if (!overlay->journal || wanted->count != 1 ||
        dataset->grid.chunk_bytes > engine_budget_bytes(&dataset->file->settings, FOR_LAST_CHUNK))
        return NULL;
    struct journal_memo *memo = journal_scan_memo(overlay->journal);
    const uint64_t identity =
        hash_mix(grid_hash(&dataset->grid, dataset->address, dataset->grid.extent), wanted->items->chunk);
    if (memo->identity != identity)
        *memo = (struct journal_memo){.identity = identity};
    memo->reads++;
    return memo;
}

/* A file's memo has one place in the chunk cache for each size of chunk; or NULL. */
static struct cached_chunk *place_of_memo(const struct dataset *dataset)
{
    struct file *file = dataset->file;
    struct chunk_cache *cache = &file->engine->chunk_cache;
    const size_t bytes = dataset->grid.chunk_bytes;
    const uint64_t contents = hash_mix(file->journal->identity, bytes);
    struct cached_chunk *cached = chunk_cache_find(cache, contents, UINT64_MAX);

    cache->read++;
    file->has_cached_chunks = true;
    return cached ? cached
                  : chunk_cache_add(
                        cache, file, contents, UINT64_MAX, bytes,
                        larger(engine_cache_bytes(file->engine, &file->settings), chunk_cache_cost(bytes)));
}

/* build() for a read of one chunk. Without it, small writes and reads in turn would take quadratic time. */
static bool build_with_memo(struct overlay *overlay, uint64_t chunk, struct failure *failure)
{
    struct journal_memo *memo = journal_scan_memo(overlay->journal);
    struct cached_chunk *cached = place_of_memo(overlay->filter.dataset);
    const bool known = memo->valid && cached && cached->decoded;

    memo->valid = false;
    if (!cached)
        return build(overlay, chunk, failure);
    begin_chunk(overlay, chunk, known && resume(overlay, memo, failure) ? BASE_BUILT : BASE_FILE,
                cached->bytes);
    if (!apply_all(overlay, failure))
        return false;
    if (overlay->builder.base == BASE_FILE)
        return true;

    memo->last = overlay->last;
    memo->valid = cached->decoded = builder_raw(&overlay->builder, failure);
    journal_scan_mark(overlay->journal);
    return memo->valid;
}

/* Takes the window's pieces of the wanted chunk. False if they do not suffice, and on failure. */
static bool deliver_covered(struct overlay *overlay, struct request *request, const struct piece *wanted,
                            struct failure *failure)
{
    const struct journal_window *window = &overlay->window;
    struct piece *pieces = &window->pieces.items[overlay->next];
    size_t count = 0;

    while (overlay->next + count < window->pieces.count && pieces[count].chunk == wanted->chunk)
        count++;
    overlay->next += count;
    if (wanted->chunk == window->end.chunk)
        return false; /* its newest pieces are in the next window */
    const size_t needed = coverage_select(wanted, pieces, count, window->dataset->grid.chunk_elements,
                                          &window->dataset->file->engine->bitmap, failure);
    if (needed == 0)
        return false;

    begin_chunk(overlay, wanted->chunk, BASE_NONE, NULL); /* what the pieces leave of it is not wanted */
    for (size_t i = count - needed; i < count; i++)
        if (!apply(overlay, &pieces[i], failure))
            return false;
    return deliver_chunk(overlay, request, wanted, failure);
}

static void drop_delivered(struct pieces *wanted)
{
    size_t left = 0;

    for (size_t i = 0; i < wanted->count; i++)
        if (wanted->items[i].bytes > 0)
            wanted->items[left++] = wanted->items[i];
    wanted->count = left;
}

/* Delivers the pieces of the read that the records after the horizon suffice for, and takes them out. */
static bool deliver_after(struct overlay *overlay, struct request *request, uint64_t horizon,
                          struct failure *failure)
{
    struct pieces *wanted = &request->pieces;
    struct piece *item = wanted->items;

    restart(overlay, horizon);
    for (const struct piece *piece; !failure->failed && (piece = next_piece(overlay, failure));) {
        while (item->chunk != piece->chunk)
            item++;
        if (deliver_covered(overlay, request, item, failure))
            item->bytes = 0;
    }
    drop_delivered(wanted);
    restart(overlay, 0);
    return !failure->failed;
}

/*
 * Programs mostly read what was written lately. Looking there first, and ever further back, makes the cost
 * of that independent of how long the journals are, and of how often the same elements were written before.
 */
static bool deliver_newest(struct overlay *overlay, struct request *request, size_t share,
                           struct failure *failure)
{
    for (size_t depth = 1; overlay->journal && request->pieces.count > 0; depth *= NEWEST_GROWTH) {
        const uint64_t horizon = journal_scan_horizon(overlay->journal, depth, share);
        if (horizon == 0 || !deliver_after(overlay, request, horizon, failure))
            break;
    }
    return !failure->failed;
}

/* HDF5 leaves the buffer as it is for an absent chunk, if the dataset is not to be filled. */
static bool is_skipped(struct overlay *overlay, struct failure *failure)
{
    const struct dataset *dataset = overlay->filter.dataset;
    struct builder *builder = &overlay->builder;

    if (builder->base != BASE_FILE || !dataset->skips_absent_chunks ||
        !store_of(dataset)->locate(dataset, builder->chunk, &builder->extent, failure))
        return false;
    builder->base = BASE_LOCATED;
    return builder->extent.bytes == 0;
}

static bool deliver(struct overlay *overlay, struct request *request, bool every_chunk,
                    struct failure *failure)
{
    const struct journal_memo *memo = turn_memo(overlay, &request->pieces);

    /* The more often one chunk is read in a row, the better it pays to rebuild all of it. */
    if (!(memo && memo->valid) &&
        !deliver_newest(overlay, request, NEWEST_SHARE * (memo ? memo->reads : 1), failure))
        return false;
    for (size_t i = 0; i < request->pieces.count; i++) {
        struct piece *piece = &request->pieces.items[i];
        if (!(memo ? build_with_memo : build)(overlay, piece->chunk, failure))
            return false;
        if (!every_chunk && overlay->builder.base == BASE_FILE)
            continue;
        if (!is_skipped(overlay, failure) && !deliver_chunk(overlay, request, piece, failure))
            return false;
        piece->bytes = 0;
    }
    drop_delivered(&request->pieces);
    return true;
}

static bool lay_over(const struct dataset *dataset, struct request *request, bool every_chunk,
                     struct failure *failure)
{
    struct overlay overlay;

    if (start(&overlay, dataset, &request->pieces, failure) && (every_chunk || overlay.journal))
        deliver(&overlay, request, every_chunk, failure);
    return stop(&overlay, failure);
}

bool overlay_replaces_hdf5(struct dataset *dataset)
{
    static const uint64_t origin[MAX_DIMENSIONS];
    struct failure failure = {0};
    struct extent first;
    bool pending = false;

    if (!dataset->file->journal || !dataset->skips_absent_chunks || dataset->has_had_chunks)
        return false;
    dataset->has_had_chunks = dataset_refresh(dataset, &failure) && grid_contains(&dataset->grid, origin) &&
                              store_of(dataset)->locate(dataset, 0, &first, &failure) && first.bytes > 0;
    return !dataset->has_had_chunks &&
           deferred_is_pending(dataset->file, dataset->address, &pending, &failure) && pending;
}

bool overlay_take_pending(const struct dataset *dataset, struct request *request, struct failure *failure)
{
    return !dataset->file->journal || lay_over(dataset, request, false, failure);
}

bool overlay_read(struct dataset *dataset, const struct arguments *arguments, bool every_chunk,
                  struct failure *failure)
{
    struct request request;

    if (request_open(&request, dataset, arguments, TO_MEMORY, failure))
        lay_over(dataset, &request, every_chunk, failure);
    request_close(&request);
    return !failure->failed;
}

bool overlay_chunk(struct dataset *dataset, const uint64_t *corner, bool *pending, struct buffer *stored,
                   struct extent *extent, struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    struct overlay overlay;

    *pending = false;
    if (!dataset_refresh(dataset, failure))
        return false;
    if (!grid_check_corner(grid, corner, NULL))
        return true; /* for HDF5 to judge */

    struct piece piece = {.chunk = grid_index(grid, corner)};
    const struct pieces wanted = {.items = &piece, .count = 1};
    if (start(&overlay, dataset, &wanted, failure) && build(&overlay, piece.chunk, failure) &&
        overlay.builder.base != BASE_FILE)
        *pending = builder_store(&overlay.builder, stored, 0, extent, failure);
    return stop(&overlay, failure);
}

/* Each of these takes the pieces of the next chunk, and sets what it adds to a sum. */
typedef bool measure(struct overlay *overlay, uint64_t chunk, uint64_t *term, struct failure *failure);

static bool measure_growth(struct overlay *overlay, uint64_t chunk, uint64_t *term, struct failure *failure)
{
    const struct dataset *dataset = overlay->filter.dataset;
    struct extent old;

    if (!build(overlay, chunk, failure) || !store_of(dataset)->locate(dataset, chunk, &old, failure))
        return false;
    struct extent fresh = overlay->builder.extent;
    if (overlay->builder.base != BASE_PIECE &&
        !builder_store(&overlay->builder, dataset->file->engine->stored, 0, &fresh, failure))
        return false;
    *term = (uint64_t)fresh.bytes - old.bytes;
    return true;
}

static bool measure_novelty(struct overlay *overlay, uint64_t chunk, uint64_t *term, struct failure *failure)
{
    const struct dataset *dataset = overlay->filter.dataset;
    struct extent old;

    for (const struct piece *piece; (piece = next_piece(overlay, failure)) && piece->chunk == chunk;)
        overlay->next++;
    if (failure->failed || !store_of(dataset)->locate(dataset, chunk, &old, failure))
        return false;
    *term = old.bytes == 0;
    return true;
}

static bool replace_term(struct journal_sum *sum, const struct grid *grid, uint64_t chunk, uint64_t value,
                         struct failure *failure)
{
    uint64_t corner[MAX_DIMENSIONS];

    grid_corner(grid, chunk, corner);
    const uint64_t key = grid_hash(grid, 0, corner);
    uint64_t *term = map_get(&sum->terms, key);
    if (!term &&
        (!(term = failure_calloc(failure, 1, sizeof *term)) || !map_add(&sum->terms, key, term, failure))) {
        free(term);
        return false;
    }
    sum->total += value - *term;
    *term = value;
    return true;
}

/* Measures the chunks of `wanted`, or with NULL all that are pending. */
static bool measure_chunks(const struct dataset *dataset, const struct pieces *wanted,
                           struct journal_sum *sum, measure *how, struct failure *failure)
{
    struct overlay overlay = {.filter = {.dataset = dataset}, dataset->file->journal, {dataset, wanted}};
    uint64_t term;

    for (const struct piece *piece; !failure->failed && (piece = next_piece(&overlay, failure));) {
        const uint64_t chunk = piece->chunk;
        if (how(&overlay, chunk, &term, failure))
            replace_term(sum, &dataset->grid, chunk, term, failure);
    }
    return stop(&overlay, failure);
}

static bool update_sum(const struct dataset *dataset, struct journal_sum *sum, measure *how,
                       struct failure *failure)
{
    struct journal_window recent = {.dataset = dataset, .horizon = sum->horizon};

    if (sum->horizon == 0)
        return measure_chunks(dataset, NULL, sum, how, failure);
    while (!failure->failed && !journal_window_is_last(&recent))
        if (journal_scan_fill(dataset->file->journal, &recent, false, failure) && recent.pieces.count > 0)
            measure_chunks(dataset, &recent.pieces, sum, how, failure);
    journal_window_free(&recent);
    return !failure->failed;
}

/* A program may ask after every write, so only the chunks with new pieces are measured again. */
static bool add_sum(struct dataset *dataset, size_t which, measure *how, uint64_t *total,
                    struct failure *failure)
{
    struct journal *journal = dataset->file->journal;

    if (!dataset_refresh(dataset, failure) || !journal_scan_update(journal, failure))
        return false;
    struct journal_dataset *pending = map_get(journal_scan_datasets(journal), dataset->address);
    if (!pending)
        return true;

    struct journal_sum *sum = &pending->sums[which];
    const uint64_t identity = dataset->raw_edges ? grid_hash(&dataset->grid, 0, dataset->grid.extent) : 0;
    if (sum->identity != identity)
        sum->horizon = 0;
    if (!update_sum(dataset, sum, how, failure))
        return false;
    sum->identity = identity;
    sum->horizon = UINT64_MAX;
    *total += sum->total;
    return true;
}

bool overlay_storage_size(struct dataset *dataset, uint64_t *bytes, struct failure *failure)
{
    return add_sum(dataset, SUM_OF_BYTES, measure_growth, bytes, failure);
}

bool overlay_count_new(struct dataset *dataset, uint64_t *count, struct failure *failure)
{
    *count = 0;
    return add_sum(dataset, SUM_OF_NEW_CHUNKS, measure_novelty, count, failure);
}
