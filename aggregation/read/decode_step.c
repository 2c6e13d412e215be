#include "aggregation/read/decode_step.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/store/store.h"
#include "support/log.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* A batch is read with few calls, yet is still in the processor's cache when it is decoded. */
#define BATCH_BYTES_PER_THREAD (4 * MIB)
enum { MOST_BATCH_CHUNKS = 256 };

/* The calling thread reads one batch from the file while the other threads decode the one before. */
struct batch {
    struct reading *reading;
    struct wanted_chunk *chunks[MOST_BATCH_CHUNKS]; /* in order of offset */
    size_t count;
    struct pool_batch work;
};

static struct engine *engine_of(const struct reading *reading)
{
    return reading->dataset->file->engine;
}

/* The rates are rough ones of one core; a filter that HDF5 runs is taken to be as slow as zlib. */
uint64_t decode_step_nanoseconds(const struct dataset *dataset, uint64_t stored_bytes)
{
    enum { PER_CHUNK = 5000, PER_FOUR_COPIED_BYTES = 1, PER_HDF5_BYTE = 3 };
    uint64_t nanoseconds = PER_CHUNK + (dataset->grid.chunk_bytes + stored_bytes) / 4 * PER_FOUR_COPIED_BYTES;

    if (dataset->needs_hdf5_filters)
        return nanoseconds + PER_HDF5_BYTE * dataset->grid.chunk_bytes;
    for (size_t i = 0; i < dataset->filter_count; i++)
        nanoseconds += dataset->filters[i].id == FILTER_DEFLATE ? 2 * stored_bytes
                       : dataset->filters[i].id == FILTER_ZSTD  ? stored_bytes
                                                                : 0;
    return nanoseconds;
}

static struct cached_chunk *find_cached(const struct reading *reading, uint64_t chunk)
{
    const struct dataset *dataset = reading->dataset;
    return dataset->keeps_chunks
               ? chunk_cache_find(&engine_of(reading)->chunk_cache, dataset->contents, chunk)
               : NULL;
}

bool decode_step_is_spared(const struct reading *reading, uint64_t chunk)
{
    const struct cached_chunk *cached = find_cached(reading, chunk);
    return cached && cached->decoded;
}

/* False if the file has to be read. */
static bool take_from_cache(struct reading *reading, struct wanted_chunk *wanted)
{
    wanted->cached = find_cached(reading, wanted->chunk);
    if (!wanted->cached || !wanted->cached->decoded)
        return false;
    wanted->raw = wanted->cached->bytes;
    reading->dataset->tally->reading.cache_hits++;
    return true;
}

/* Where the whole chunk goes in the program's buffer, if it goes there as it is; or NULL. */
static unsigned char *place_in_buffer(const struct reading *reading, const struct piece *piece)
{
    return piece && piece->bytes == reading->dataset->grid.chunk_bytes && piece_is_solid(piece)
               ? request_place(reading->request, piece)
               : NULL;
}

/* Leaves `raw` NULL for a chunk that its thread can decode in its own room. */
static void find_room(struct reading *reading, struct wanted_chunk *wanted, unsigned char *held)
{
    struct dataset *dataset = reading->dataset;
    struct engine *engine = engine_of(reading);

    if (!wanted->cached && wanted->is_worth_keeping && dataset->keeps_chunks) {
        const size_t bytes = dataset->grid.chunk_bytes;
        dataset->file->has_cached_chunks = true;
        dataset_grant_cache(dataset, chunk_cache_cost(bytes));
        wanted->cached =
            chunk_cache_add(&engine->chunk_cache, dataset->file, dataset->contents, wanted->chunk, bytes,
                            engine_cache_bytes(engine, &dataset->file->settings));
    }
    wanted->raw = wanted->cached ? wanted->cached->bytes : place_in_buffer(reading, wanted->piece);
    if (!wanted->raw)
        wanted->raw = held;
}

static int compare_offsets(const void *a, const void *b)
{
    const struct wanted_chunk *x = *(struct wanted_chunk *const *)a;
    const struct wanted_chunk *y = *(struct wanted_chunk *const *)b;

    return x->extent.offset != y->extent.offset ? compare(x->extent.offset, y->extent.offset)
                                                : compare(x->chunk, y->chunk);
}

/* Moves `*end` past the chunks that follow one another in the file, and gives the extent of all. */
static struct extent join_extents(const struct batch *batch, size_t *end)
{
    struct extent joined = batch->chunks[(*end)++]->extent;

    for (; *end < batch->count; ++*end) {
        const struct extent *next = &batch->chunks[*end]->extent;
        if (next->offset != joined.offset + joined.bytes || next->bytes > UINT32_MAX - joined.bytes)
            break;
        joined.bytes += next->bytes;
    }
    return joined;
}

static bool read_one(const struct dataset *dataset, struct wanted_chunk *wanted, void *out,
                     struct failure *failure)
{
    const struct store *store = store_of(dataset);

    return store->read_with_mask
               ? store->read_with_mask(dataset, wanted->chunk, &wanted->extent, out, failure)
               : store->read(dataset, wanted->chunk, &wanted->extent, out, failure);
}

/* If several chunks cannot be read at once, they are tried one by one, to name the one at fault. */
static bool fetch(struct batch *batch, struct buffer *stored, struct failure *failure)
{
    const struct dataset *dataset = batch->reading->dataset;
    size_t bytes = 0;

    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    qsort(batch->chunks, batch->count, sizeof *batch->chunks, compare_offsets);
    for (size_t i = 0; i < batch->count; i++)
        bytes += batch->chunks[i]->extent.bytes;
    if (!buffer_reserve(stored, bytes, 0, failure))
        return false;

    dataset->tally->reading.bytes_fetched += bytes;
    unsigned char *to = stored->bytes;
    for (size_t next = 0, end = 0; next < batch->count;) {
        const struct extent joined = join_extents(batch, &end);
        const bool together = end > next + 1 && store_of(dataset)->read(dataset, batch->chunks[next]->chunk,
                                                                        &joined, to, &(struct failure){0});
        LOG(LOG_READ, "dataset=%s step=fetch chunks=%zu offset=%" PRIu64 " stored_bytes=%" PRIu32,
            dataset->label, end - next, joined.offset, joined.bytes);
        for (; next < end; to += batch->chunks[next++]->extent.bytes) {
            struct wanted_chunk *wanted = batch->chunks[next];
            wanted->stored = to;
            if (!together && !read_one(dataset, wanted, to, failure))
                return false;
        }
    }
    return true;
}

static bool deliver(struct reading *reading, const struct piece *piece, const unsigned char *raw,
                    struct failure *failure)
{
    return !piece || raw == place_in_buffer(reading, piece) ||
           request_deliver(reading->request, piece, raw, failure);
}

/* Gives the raw chunk, or NULL. */
static const unsigned char *decode(struct reading *reading, struct wanted_chunk *wanted, unsigned worker,
                                   struct failure *failure)
{
    const struct dataset *dataset = reading->dataset;
    struct cached_chunk *cached = wanted->cached;
    struct builder builder = {&reading->filter, worker,         wanted->chunk,           BASE_STORED,
                              wanted->raw,      wanted->stored, .extent = wanted->extent};
    const unsigned char *raw = builder_raw(&builder, failure);

    wanted->was_decoded = raw;
    if (cached)
        cached->decoded = raw;
    if (raw)
        LOG(LOG_READ,
            "dataset=%s step=decode chunk=%" PRIu64 " stored_bytes=%" PRIu32 " mask=%" PRIu32
            " codecs=%s into=%s thread=%u",
            dataset->label, wanted->chunk, wanted->extent.bytes, wanted->extent.mask,
            dataset->needs_hdf5_filters ? "hdf5" : "own",
            cached                                           ? "cache"
            : raw == place_in_buffer(reading, wanted->piece) ? "buffer"
                                                             : "scratch",
            worker);
    return raw;
}

static bool decode_and_deliver(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct batch *batch = context;
    struct wanted_chunk *wanted = batch->chunks[index];
    const unsigned char *raw = decode(batch->reading, wanted, worker, failure);

    return raw && (!batch->reading->request->source.thread_safe ||
                   deliver(batch->reading, wanted->piece, raw, failure));
}

static void finish(struct batch *batch, struct failure *failure)
{
    const struct dataset *dataset = batch->reading->dataset;
    uint64_t corner[MAX_DIMENSIONS];

    pool_finish(&batch->work, failure);
    for (size_t i = 0; i < batch->count; i++) {
        grid_corner(&dataset->grid, batch->chunks[i]->chunk, corner);
        if (batch->chunks[i]->was_decoded)
            read_tally_count_decode(&dataset->tally->reading, grid_hash(&dataset->grid, 0, corner));
    }
}

/* Two batches of stored chunks, and as much again raw, fit the budget. */
static size_t batch_chunks(const struct dataset *dataset, unsigned threads)
{
    const size_t chunk_bytes = dataset->grid.chunk_bytes;
    const uint64_t affordable = engine_budget_bytes(&dataset->file->settings, FOR_DECODING) / 4 / chunk_bytes;
    const uint64_t useful = threads * divide_up(BATCH_BYTES_PER_THREAD, chunk_bytes);

    return smaller(larger(smaller(useful, affordable), threads), MOST_BATCH_CHUNKS);
}

/* For those that have no `raw` yet. `held` is NULL, or room for all. */
static void decode_missing(struct reading *reading, struct wanted_chunk *wanted, size_t missing,
                           unsigned char *held, struct failure *failure)
{
    struct engine *engine = engine_of(reading);
    const unsigned threads = chunk_filter_threads(&reading->filter, missing);
    const size_t most = batch_chunks(reading->dataset, threads);
    struct batch batches[2];
    struct batch *previous = NULL;

    for (size_t turn = 0; missing > 0 && !failure->failed; turn ^= threads > 1) {
        struct batch *batch = &batches[turn];
        batch->reading = reading;
        for (batch->count = 0; batch->count < most && missing > 0; wanted++)
            if (!wanted->raw) {
                missing--;
                find_room(reading, wanted, held);
                held += held && wanted->raw == held ? reading->dataset->grid.chunk_bytes : 0;
                batch->chunks[batch->count++] = wanted;
            }
        if (!fetch(batch, &engine->fetched[turn], failure))
            break;
        pool_start(&engine->pool, &batch->work, threads, decode_and_deliver, batch, batch->count);
        if (previous || threads == 1)
            finish(threads == 1 ? batch : previous, failure);
        previous = threads == 1 ? NULL : batch;
    }
    if (previous)
        finish(previous, failure);
}

/* HDF5 converts types, so only the calling thread can deliver what needs that, and after the others are done.
 */
static bool run(struct reading *reading, struct wanted_chunk *wanted, size_t count, bool holds,
                struct failure *failure)
{
    struct buffer *held = &engine_of(reading)->decoded;
    size_t missing = 0;

    for (size_t i = 0; i < count; i++)
        missing += !take_from_cache(reading, &wanted[i]);
    if (missing > 0 &&
        (!holds || buffer_reserve(held, missing * reading->dataset->grid.chunk_bytes, 0, failure)))
        decode_missing(reading, wanted, missing, holds ? held->bytes : NULL, failure);
    for (size_t i = 0; i < count && !failure->failed; i++)
        if (!wanted[i].stored || !reading->request->source.thread_safe)
            deliver(reading, wanted[i].piece, wanted[i].raw, failure);
    return !failure->failed;
}

bool decode_step_run_and_hold(struct reading *reading, struct wanted_chunk *wanted, size_t count,
                              struct failure *failure)
{
    return run(reading, wanted, count, true, failure);
}

bool decode_step_run(struct reading *reading, struct wanted_chunk *wanted, size_t count,
                     struct failure *failure)
{
    if (reading->request->source.thread_safe)
        return run(reading, wanted, count, false, failure);

    const size_t most = 2 * batch_chunks(reading->dataset, chunk_filter_threads(&reading->filter, count));
    for (size_t done = 0; done < count && !failure->failed; done += most)
        run(reading, wanted + done, smaller(most, count - done), true, failure);
    return !failure->failed;
}
