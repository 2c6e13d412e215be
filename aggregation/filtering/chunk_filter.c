#include "aggregation/filtering/chunk_filter.h"

#include "aggregation/store/mpio/chunk_index.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <string.h>

/* A thread is worth waking for about this much raw data. */
#define BYTES_PER_THREAD (128 * KIB)

/* A worker holds a raw chunk and up to two more between filters. All workers get a quarter of BUFFER. */
enum { CHUNKS_PER_WORKER = 3, WORKERS_SHARE = 4 };

static struct worker {
    struct pipeline_state *state;
    struct buffer scratch;
} workers[SETTINGS_MAX_THREADS];

static struct buffer loaded;

void chunk_filter_close(struct chunk_filter *filter)
{
    hdf5_filters_close(&filter->hdf5_filters);
}

unsigned chunk_filter_threads(const struct chunk_filter *filter, size_t chunks)
{
    const struct dataset *dataset = filter->dataset;
    const size_t chunk_bytes = dataset->grid.chunk_bytes;
    const unsigned allowed =
        dataset->file->settings.threads ? dataset->file->settings.threads : dataset->file->threads;
    uint64_t useful = smaller(chunks, chunks * chunk_bytes / BYTES_PER_THREAD);
    uint64_t affordable =
        dataset->file->settings.buffer_bytes / WORKERS_SHARE / (CHUNKS_PER_WORKER * chunk_bytes);

    return dataset->needs_hdf5_filters ? 1
                                       : (unsigned)larger(1, smaller(allowed, smaller(useful, affordable)));
}

size_t chunk_filter_bound(const struct chunk_filter *filter)
{
    const size_t chunk_bytes = filter->dataset->grid.chunk_bytes;
    return filter->dataset->needs_hdf5_filters
               ? chunk_bytes
               : larger(chunk_bytes, pipeline_bound(&filter->dataset->pipeline, chunk_bytes));
}

static struct pipeline_state *state_of(unsigned worker, struct failure *failure)
{
    if (!workers[worker].state)
        workers[worker].state = pipeline_state_create();
    if (!workers[worker].state)
        failure_record(failure, OUT_OF_MEMORY " for a codec");
    return workers[worker].state;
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

    struct pipeline_state *state = state_of(worker, failure);
    return state && pipeline_encode(&dataset->pipeline, state, raw, dataset->grid.chunk_bytes,
                                    out->bytes + offset, stored_bytes, failure);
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

    struct pipeline_state *state = state_of(worker, failure);
    return state && pipeline_decode(&dataset->pipeline, state, mask, stored, stored_bytes, raw,
                                    dataset->grid.chunk_bytes, failure);
}

bool chunk_filter_decode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure)
{
    struct failure cause = {0};
    return decode(filter, worker, chunk, stored, stored_bytes, mask, raw, &cause) ||
           FAILURE(failure, "cannot unfilter old chunk %" PRIu64 ": %s", chunk, cause.cause);
}

bool chunk_filter_load(struct chunk_filter *filter, uint64_t chunk, const struct extent *extent, void *raw,
                       struct failure *failure)
{
    if (extent->bytes == 0) {
        dataset_blank(filter->dataset, raw);
        return true;
    }
    return buffer_reserve(&loaded, extent->bytes, 0, failure) &&
           chunk_index_read(filter->dataset, extent, loaded.bytes, failure) &&
           chunk_filter_decode(filter, 0, chunk, loaded.bytes, extent->bytes, extent->mask, raw, failure);
}

void *chunk_filter_scratch(const struct chunk_filter *filter, unsigned worker, struct failure *failure)
{
    struct buffer *scratch = &workers[worker].scratch;
    return buffer_reserve(scratch, filter->dataset->grid.chunk_bytes, 0, failure) ? scratch->bytes : NULL;
}

void chunk_filter_release_memory(void)
{
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        if (workers[i].state)
            pipeline_state_destroy(workers[i].state);
        workers[i].state = NULL;
        buffer_free(&workers[i].scratch);
    }
    buffer_free(&loaded);
}
