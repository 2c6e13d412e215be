#include "aggregation/serial/gzip_filter.h"

#include "aggregation/chunk/builder.h"
#include "filters/fletcher32.h"
#include "support/clock.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 64 };

struct ahead_chunk {
    struct engine *engine;
    struct pipeline deflate;
    struct pool_batch batch;
    unsigned char *out; /* NULL until it is encoded, and after a failure */
    size_t out_bytes;   /* until then, a guess */
    size_t in_bytes;
    unsigned char in[];
};

/* The first gzip filter's place in the pipeline; or the number of filters. */
static size_t find_stage(const struct dataset *dataset)
{
    size_t stage = 0;

    while (stage < dataset->filter_count && dataset->filters[stage].id != FILTER_DEFLATE)
        stage++;
    return stage;
}

/* What HDF5 adds to our output before it stores it. */
static size_t checksum_bytes(const struct dataset *dataset)
{
    const size_t next = find_stage(dataset) + 1;
    return next < dataset->filter_count && dataset->filters[next].id == FILTER_FLETCHER32 ? FLETCHER32_BYTES
                                                                                          : 0;
}

bool gzip_filter_is_used(const struct dataset *dataset)
{
    return dataset->is_virtual || find_stage(dataset) < dataset->filter_count;
}

/* In shuffled bytes neighbours are alike, and in others those that lie an element apart. */
static bool looks_shuffled(const unsigned char *in, size_t in_bytes, size_t element_bytes)
{
    int votes = 0;

    for (size_t at = 0; at + element_bytes < in_bytes; at += (in_bytes / SAMPLES / 4 | 1))
        votes += (in[at] == in[at + 1]) - (in[at] == in[at + element_bytes]);
    return votes >= 0;
}

/* HDF5 opens the sources of a virtual dataset by itself, so only the bytes can tell of their filters. */
static bool make_deflate(struct pipeline *deflate, const struct dataset *dataset, unsigned level,
                         const void *in, size_t in_bytes)
{
    size_t stage = find_stage(dataset);

    *deflate = (struct pipeline){.deflate_mode = dataset_deflate_mode(dataset),
                                 .element_bytes = dataset->grid.element_bytes};
    while (stage > 0 && dataset->filters[stage - 1].id == FILTER_FLETCHER32)
        stage--;
    if (dataset->is_virtual ? looks_shuffled(in, in_bytes, deflate->element_bytes)
                            : stage > 0 && dataset->filters[stage - 1].id == FILTER_SHUFFLE)
        deflate->shuffled_bytes = deflate->element_bytes;
    return pipeline_append(deflate, FILTER_DEFLATE, &level, 1);
}

static uint64_t sample_of(const unsigned char *in, size_t in_bytes, unsigned level)
{
    uint64_t hash = hash_mix(in_bytes, level), word;

    for (size_t at = 0; at + sizeof word <= in_bytes; at += in_bytes / SAMPLES + 1)
        hash = hash_mix(hash, *(uint64_t *)memcpy(&word, in + at, sizeof word));
    return hash;
}

/* Into the worker's own room, which this gives; or NULL. */
static const void *encode(struct engine *engine, unsigned worker, struct crew crew,
                          const struct pipeline *deflate, const void *in, size_t in_bytes, size_t *out_bytes)
{
    struct failure failure = {0};
    struct buffer *room = &engine->workers[worker].raw;
    struct pipeline_state *state = engine_codecs(engine, worker, &failure);

    if (!state || !buffer_reserve(room, pipeline_bound(deflate, in_bytes), 0, &failure))
        return NULL;
    pipeline_state_set_crew(state, crew);
    const bool encoded = pipeline_encode(deflate, state, in, in_bytes, room->bytes, out_bytes, &failure);
    pipeline_state_set_crew(state, (struct crew){0});
    return encoded ? room->bytes : NULL;
}

static bool encode_copy(void *context, size_t index, unsigned worker, struct failure *failure)
{
    struct ahead_chunk *chunk = context;
    size_t bytes = 0;
    const void *encoded =
        encode(chunk->engine, worker, (struct crew){0}, &chunk->deflate, chunk->in, chunk->in_bytes, &bytes);

    (void)index, (void)failure;
    if (encoded && (chunk->out = malloc(bytes))) {
        memcpy(chunk->out, encoded, bytes);
        chunk->engine->ahead_bytes += bytes - chunk->out_bytes;
        chunk->out_bytes = bytes;
    }
    return true;
}

static uint64_t cost_of(const struct ahead_chunk *chunk)
{
    return sizeof *chunk + chunk->in_bytes + chunk->out_bytes;
}

static void discard(void *value)
{
    struct ahead_chunk *chunk = value;

    pool_cancel(&chunk->batch);
    pool_finish(&chunk->batch, NULL);
    chunk->engine->ahead_bytes -= cost_of(chunk);
    free(chunk->out);
    free(chunk);
}

/* The copy is made by the filters that come before gzip. */
static struct ahead_chunk *copy_input(const struct dataset *dataset, const struct piece *piece,
                                      struct source *source)
{
    struct failure failure = {0};
    struct chunk_filter filter = {.dataset = dataset};
    const size_t raw_bytes = dataset->grid.chunk_bytes;
    struct builder builder = {&filter, 0, piece->chunk, piece->bytes == raw_bytes ? BASE_NONE : BASE_BLANK,
                              .room = NULL};
    struct pipeline before = dataset->pipeline;

    before.stage_count = find_stage(dataset);
    struct ahead_chunk *chunk = malloc(sizeof *chunk + pipeline_bound(&before, raw_bytes));
    struct pipeline_state *state = engine_codecs(dataset->file->engine, 0, &failure);
    const void *raw = chunk && state && builder_add(&builder, piece, source, &failure)
                          ? builder_raw(&builder, &failure)
                          : NULL;

    if (raw && pipeline_encode(&before, state, raw, raw_bytes, chunk->in, &chunk->in_bytes, &failure))
        return chunk;
    free(chunk);
    return NULL;
}

void gzip_filter_encode_ahead(struct encoded_ahead *ahead, const struct dataset *dataset,
                              const struct piece *piece, struct source *source)
{
    struct file *file = dataset->file;
    struct engine *engine = file->engine;
    const size_t stage = find_stage(dataset);

    file_count_threads(file);
    if (file->threads == 1 || stage >= dataset->pipeline.stage_count ||
        engine->ahead_bytes + 2 * dataset->grid.chunk_bytes > engine_budget_bytes(&file->settings, FOR_AHEAD))
        return;
    const unsigned level = dataset->pipeline.stages[stage].parameter;
    struct ahead_chunk *chunk = copy_input(dataset, piece, source);
    const uint64_t key = chunk ? sample_of(chunk->in, chunk->in_bytes, level) : 0;

    if (!chunk || map_get(&ahead->chunks, key) || !make_deflate(&chunk->deflate, dataset, level, NULL, 0) ||
        !map_add(&ahead->chunks, key, chunk, NULL)) {
        free(chunk);
        return;
    }
    chunk->engine = engine;
    chunk->out = NULL;
    chunk->out_bytes = chunk->in_bytes;
    engine->ahead_bytes += cost_of(chunk);
    pool_start(&engine->pool, &chunk->batch, file->threads, encode_copy, chunk, 1);
}

/* The copy of this very input, encoded; or NULL. */
static struct ahead_chunk *take_copy(struct encoded_ahead *ahead, unsigned level, const void *in,
                                     size_t in_bytes)
{
    const uint64_t key = ahead->chunks.count > 0 ? sample_of(in, in_bytes, level) : 0;
    struct ahead_chunk *chunk = map_remove(&ahead->chunks, key);

    if (chunk && chunk->in_bytes == in_bytes && chunk->deflate.stages->parameter == level &&
        memcmp(chunk->in, in, in_bytes) == 0 && pool_finish(&chunk->batch, NULL) && chunk->out)
        return chunk;
    if (chunk)
        discard(chunk);
    return NULL;
}

static const void *encode_now(const struct dataset *dataset, unsigned level, const void *in, size_t in_bytes,
                              size_t *out_bytes)
{
    struct file *file = dataset->file;
    struct crew crew = {&file->engine->crew_pool, 0};
    struct pipeline deflate;

    if (pipeline_can_share(in_bytes)) {
        file_count_threads(file);
        crew.threads = file->threads;
    }
    return make_deflate(&deflate, dataset, level, in, in_bytes)
               ? encode(file->engine, 0, crew, &deflate, in, in_bytes, out_bytes)
               : NULL;
}

bool gzip_filter_encode(struct encoded_ahead *ahead, const struct dataset *dataset, unsigned level,
                        const void *in, size_t in_bytes, void *out, size_t *out_bytes)
{
    struct tally *tally = dataset->tally;
    uint64_t clock = clock_nanoseconds();
    struct ahead_chunk *copy = take_copy(ahead, level, in, in_bytes);
    size_t bytes = copy ? copy->out_bytes : 0;
    const void *encoded = copy ? copy->out : encode_now(dataset, level, in, in_bytes, &bytes);
    const bool fits = encoded && bytes <= *out_bytes;

    if (fits) {
        memcpy(out, encoded, *out_bytes = bytes);
        tally->bytes_out += bytes + checksum_bytes(dataset);
        tally->chunks_owned++;
        tally->chunks_filtered++;
        tally->seconds[STEP_FILTER] += clock_lap(&clock);
        LOG(LOG_FILTER, "dataset=%s raw_bytes=%zu stored_bytes=%zu ahead=%s", dataset->label, in_bytes, bytes,
            copy ? "yes" : "no");
    }
    if (copy)
        discard(copy);
    return fits;
}

void gzip_filter_drop(struct encoded_ahead *ahead)
{
    map_free(&ahead->chunks, discard);
}
