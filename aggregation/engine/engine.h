/*
 * What is kept for one HDF5 from call to call, whatever the file: the threads, and memory that would cost as
 * much to touch anew as to copy. One call uses it at a time. It starts zeroed.
 */
#ifndef AGGREGATION_ENGINE_ENGINE_H
#define AGGREGATION_ENGINE_ENGINE_H

#include "aggregation/engine/chunk_cache.h"
#include "filters/pipeline.h"
#include "support/memory.h"
#include "support/mpi/meeting.h"
#include "support/pool.h"

enum { ENGINE_DESCRIPTORS = 16 };

struct engine {
    struct pool pool;
    struct pool crew_pool; /* for the parts of one large chunk, while `pool` may have whole ones */
    struct worker {
        struct pipeline_state *codecs;
        struct buffer raw; /* room for one chunk */
    } workers[SETTINGS_MAX_THREADS];

    struct buffer raw[2], stored[2]; /* the chunks of two rounds, before and after the filters */
    struct buffer bases;             /* stored chunks that pieces go on top of */
    struct buffer fragments;
    struct buffer bitmap;
    struct buffer journal_data, journal_record;
    struct buffer piece[2]; /* one piece of a journal, unpacked and packed */
    const void *unpacked;   /* which that is; or NULL */
    struct buffer undo;

    struct descriptor {
        const void *owner; /* NULL in an empty slot */
        uint64_t key;
        uint64_t last_use;
        int fd;
    } descriptors[ENGINE_DESCRIPTORS]; /* see journal_files.h */
    uint64_t descriptor_uses;
    struct meetings meetings;
    struct background_queue *background_queue;

    struct chunk_cache chunk_cache;
    struct buffer fetched[2]; /* two batches of stored chunks that are being read */
    struct buffer decoded;    /* chunks that are yet to be handed out or converted */
    uint64_t last_change;     /* see file_note_change() */

    uint64_t hdf5_cache_bytes;    /* by which we have had HDF5 enlarge its chunk caches */
    _Atomic uint64_t ahead_bytes; /* see encode_ahead.h */
};

/* What BUFFER is spent on. */
enum budget {
    FOR_HDF5_CACHES,
    FOR_AHEAD,
    FOR_BACKGROUND,
    FOR_ROUNDS,
    FOR_THREADS,
    FOR_FRAGMENTS,
    FOR_BATCH,
    FOR_WINDOW,
    FOR_SUMMARIES,
    FOR_LAST_CHUNK,
    FOR_DECODING,
    FOR_CACHE
};

uint64_t engine_budget_bytes(const struct settings *settings, enum budget use);

/* What serial files have taken of BUFFER until later calls. */
static inline uint64_t engine_serial_bytes(const struct engine *engine)
{
    return engine->hdf5_cache_bytes + engine->ahead_bytes;
}

/* The chunk cache's share, less whatever the other buffers have taken of it. */
uint64_t engine_cache_bytes(struct engine *engine, const struct settings *settings);

/* Before a write that may take `bytes`: shrinks the chunk cache, so that both fit in BUFFER. */
void engine_make_room(struct engine *engine, const struct settings *settings, uint64_t bytes);

/* That worker's, made at its first use; or NULL. */
struct pipeline_state *engine_codecs(struct engine *engine, unsigned worker, struct failure *failure);

/* Frees what only reads use. */
void engine_release_reading(struct engine *engine);

/* Ends the threads and frees the memory. The next call takes again what it needs. */
void engine_release(struct engine *engine);

#endif
