#include "aggregation/filtering/chunk_filter.h"

#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

/* A thread is worth waking for about this much raw data. */
#define BYTES_PER_THREAD (128 * KIB)

/* A worker holds a raw chunk and up to two more between filters. */
enum { CHUNKS_PER_WORKER = 3 };

void chunk_filter_close(struct chunk_filter *filter)
{
    hdf5_filters_close(&filter->hdf5_filters);
}

/* A process that is alone can count its cores at any time, and does when it first has use for them. */
static unsigned allowed_threads(struct file *file, bool has_use)
{
    if (has_use && file->team.size == 1)
        file_count_threads(file);
    return file->settings.threads ? file->settings.threads : file->threads;
}

unsigned chunk_filter_threads(const struct chunk_filter *filter, size_t chunks)
{
    const struct dataset *dataset = filter->dataset;
    const size_t chunk_bytes = dataset->grid.chunk_bytes;
    const uint64_t useful = smaller(chunks, chunks * chunk_bytes / BYTES_PER_THREAD);
    const unsigned allowed = allowed_threads(dataset->file, useful > 1);
    uint64_t affordable =
        engine_budget_bytes(&dataset->file->settings, FOR_THREADS) / (CHUNKS_PER_WORKER * chunk_bytes);

    return dataset->needs_hdf5_filters ? 1
                                       : (unsigned)larger(1, smaller(allowed, smaller(useful, affordable)));
}

unsigned chunk_filter_plan_threads(struct chunk_filter *filter, size_t chunks)
{
    const unsigned threads = chunk_filter_threads(filter, chunks),
                   allowed = allowed_threads(filter->dataset->file, false);
    const bool shares =
        pipeline_can_share(filter->dataset->grid.chunk_bytes) && (threads == 1 || threads <= allowed / 2);

    filter->crew_threads = shares ? allowed : 0;
    return shares ? 1 : threads;
}

size_t chunk_filter_bound(const struct chunk_filter *filter)
{
    const size_t chunk_bytes = filter->dataset->grid.chunk_bytes;
    return filter->dataset->needs_hdf5_filters
               ? chunk_bytes
               : larger(chunk_bytes, pipeline_bound(&filter->dataset->pipeline, chunk_bytes));
}

bool chunk_filter_encode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *raw,
                         struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                         struct failure *failure)
{
    const struct dataset *dataset = filter->dataset;

    *mask = 0;
    if (!buffer_reserve(out, offset + chunk_filter_bound(filter), offset, failure))
        return false;
    if (dataset_chunk_is_raw(dataset, chunk)) {
        *stored_bytes = dataset->grid.chunk_bytes;
        memcpy(out->bytes + offset, raw, *stored_bytes);
        return true;
    }
    if (dataset->needs_hdf5_filters)
        return hdf5_filters_encode(&filter->hdf5_filters, dataset, raw, out, offset, stored_bytes, mask,
                                   failure);

    struct pipeline_state *state = engine_codecs(dataset->file->engine, worker, failure);
    if (!state)
        return false;
    pipeline_state_set_crew(state, (struct crew){&dataset->file->engine->crew_pool, filter->crew_threads});
    const bool encoded = pipeline_encode(&dataset->pipeline, state, raw, dataset->grid.chunk_bytes,
                                         out->bytes + offset, stored_bytes, failure);
    pipeline_state_set_crew(state, (struct crew){0});
    return encoded;
}

static bool decode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *stored,
                   size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure)
{
    const struct dataset *dataset = filter->dataset;

    if (dataset_chunk_is_raw(dataset, chunk)) {
        if (stored_bytes != dataset->grid.chunk_bytes)
            return FAILURE(failure, "it is an unfiltered edge chunk, but has %zu bytes", stored_bytes);
        memcpy(raw, stored, stored_bytes);
        return true;
    }
    if (dataset->needs_hdf5_filters)
        return hdf5_filters_decode(&filter->hdf5_filters, dataset, stored, stored_bytes, mask, raw, failure);

    struct pipeline_state *state = engine_codecs(dataset->file->engine, worker, failure);
    return state && pipeline_decode(&dataset->pipeline, state, mask, stored, stored_bytes, raw,
                                    dataset->grid.chunk_bytes, failure);
}

bool chunk_filter_decode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure)
{
    const struct dataset *dataset = filter->dataset;
    struct failure cause;

    cause.failed = false;
    return decode(filter, worker, chunk, stored, stored_bytes, mask, raw, &cause) ||
           FAILURE_AS(failure, cause.kind, "cannot unfilter chunk %" PRIu64 " at %s: %s", chunk,
                      grid_corner_text(&dataset->grid, chunk).text, cause.cause);
}
