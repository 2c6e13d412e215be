#include "aggregation/engine/engine.h"

#include "support/numbers.h"

uint64_t engine_budget_bytes(const struct settings *settings, enum budget use)
{
    static const unsigned sixteenths[] = {
        [FOR_HELD] = 12,      /* chunks that a team of one keeps between calls; its rounds are small */
        [FOR_ROUNDS] = 12,    /* an upper bound that few chunks reach, which leaves room for the fragments */
        [FOR_THREADS] = 4,    /* each holds a raw chunk, and two more between filters */
        [FOR_FRAGMENTS] = 2,  /* in flight from this rank, and to it */
        [FOR_BATCH] = 4,      /* the whole chunks of a deferred write, which has no rounds */
        [FOR_WINDOW] = 1,     /* pending pieces; the plan for them is several times as large */
        [FOR_SUMMARIES] = 1,  /* of the other ranks' journals */
        [FOR_LAST_CHUNK] = 2, /* that a read of pending data has rebuilt */
    };
    return settings->buffer_bytes / 16 * sixteenths[use];
}

struct pipeline_state *engine_codecs(struct engine *engine, unsigned worker, struct failure *failure)
{
    struct pipeline_state **codecs = &engine->workers[worker].codecs;

    if (!*codecs && !(*codecs = pipeline_state_create()))
        failure_record(failure, OUT_OF_MEMORY " for a codec");
    return *codecs;
}

void engine_release(struct engine *engine)
{
    struct buffer *const buffers[] = {engine->raw,        engine->raw + 1,       engine->stored,
                                      engine->stored + 1, &engine->bases,        &engine->fragments,
                                      &engine->bitmap,    &engine->journal_data, &engine->journal_record,
                                      engine->piece,      engine->piece + 1,     &engine->undo};

    engine->unpacked = NULL;
    pool_dismiss(&engine->pool);
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    for (struct worker *worker = engine->workers; worker < engine->workers + SETTINGS_MAX_THREADS; worker++) {
        if (worker->codecs)
            pipeline_state_destroy(worker->codecs);
        worker->codecs = NULL;
        buffer_free(&worker->raw);
    }
}
