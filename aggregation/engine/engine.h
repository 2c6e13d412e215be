/*
 * What a process keeps from call to call, whatever the file: the threads, and memory that would cost as much
 * to touch anew as to copy. One call uses it at a time. It starts zeroed.
 */
#ifndef AGGREGATION_ENGINE_ENGINE_H
#define AGGREGATION_ENGINE_ENGINE_H

#include "filters/pipeline.h"
#include "support/memory.h"
#include "support/pool.h"

struct engine {
    struct pool pool;
    struct worker {
        struct pipeline_state *codecs;
        struct buffer raw; /* room for one chunk */
    } workers[SETTINGS_MAX_THREADS];

    struct buffer raw[2], stored[2]; /* the chunks of two rounds, before and after the filters */
    struct buffer bases;             /* stored chunks that pieces go on top of */
    struct buffer fragments;
    struct buffer bitmap;
    struct buffer journal_data, journal_record;
};

/* What BUFFER is spent on. */
enum budget { FOR_ROUNDS, FOR_THREADS, FOR_FRAGMENTS, FOR_BATCH, FOR_WINDOW, FOR_SUMMARIES, FOR_LAST_CHUNK };

uint64_t engine_budget_bytes(const struct settings *settings, enum budget use);

/* Ends the threads and frees the memory. The next call takes again what it needs. */
void engine_release(struct engine *engine);

#endif
