#include "aggregation/engine/engine.h"

#include "support/numbers.h"

uint64_t engine_budget_bytes(const struct settings *settings, enum budget use)
{
    static const unsigned sixteenths[] = {
        [FOR_HDF5_CACHES] = 10, /* these two last between calls, and rounds and the cache make way for them */
        [FOR_AHEAD] = 6,
        [FOR_BACKGROUND] = 8, /* copies that await a thread; no round then holds filtered chunks */
        [FOR_ROUNDS] = 12,    /* an upper bound that few chunks reach, which leaves room for the fragments */
        [FOR_THREADS] = 4,    /* each holds a raw chunk, and two more between filters */
        [FOR_FRAGMENTS] = 2,  /* in flight from this rank, and to it */
        [FOR_BATCH] = 4,      /* the whole chunks of a deferred write, which has no rounds */
        [FOR_WINDOW] = 1,     /* pending pieces; the plan for them is several times as large */
        [FOR_SUMMARIES] = 1,  /* of the other ranks' journals */
        [FOR_LAST_CHUNK] = 2, /* that a read of pending data has rebuilt */
        [FOR_DECODING] = 4,   /* the chunks that a read has on their way */
        [FOR_CACHE] = 8,      /* decoded chunks, for later reads */
    };
    return settings->buffer_bytes / 16 * sixteenths[use];
}

static uint64_t left_after(const struct settings *settings, uint64_t bytes)
{
    bytes += engine_budget_bytes(settings, FOR_DECODING);
    return settings->buffer_bytes - smaller(bytes, settings->buffer_bytes);
}

uint64_t engine_cache_bytes(struct engine *engine, const struct settings *settings)
{
    uint64_t bytes = engine->bases.capacity + engine_serial_bytes(engine);

    for (size_t i = 0; i < 2; i++)
        bytes += engine->raw[i].capacity + engine->stored[i].capacity;
    return smaller(engine_budget_bytes(settings, FOR_CACHE), left_after(settings, bytes));
}

void engine_make_room(struct engine *engine, const struct settings *settings, uint64_t bytes)
{
    chunk_cache_trim(&engine->chunk_cache, left_after(settings, bytes));
}

struct pipeline_state *engine_codecs(struct engine *engine, unsigned worker, struct failure *failure)
{
    struct pipeline_state **codecs = &engine->workers[worker].codecs;

    if (!*codecs && !(*codecs = pipeline_state_create()))
        failure_record_no_memory(failure, "a codec");
    return *codecs;
}

void engine_release_reading(struct engine *engine)
{
    chunk_cache_empty(&engine->chunk_cache);
    buffer_free(engine->fetched);
    buffer_free(engine->fetched + 1);
    buffer_free(&engine->decoded);
}

void engine_release(struct engine *engine)
{
    struct buffer *const buffers[] = {engine->raw,        engine->raw + 1,       engine->stored,
                                      engine->stored + 1, &engine->bases,        &engine->fragments,
                                      &engine->bitmap,    &engine->journal_data, &engine->journal_record,
                                      engine->piece,      engine->piece + 1,     &engine->undo};

    engine->unpacked = NULL;
    const size_t workers = 1 + engine->pool.most_threads;

    pool_dismiss(&engine->pool);
    pool_dismiss(&engine->crew_pool);
    engine_release_reading(engine);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    for (struct worker *worker = engine->workers; worker < engine->workers + workers; worker++) {
        if (worker->codecs)
            pipeline_state_destroy(worker->codecs);
        worker->codecs = NULL;
        buffer_free(&worker->raw);
    }
}
