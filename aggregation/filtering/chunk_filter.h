/* Raw chunks to stored chunks and back, by our codecs or else by HDF5's filters. Local. */
#ifndef AGGREGATION_FILTERING_CHUNK_FILTER_H
#define AGGREGATION_FILTERING_CHUNK_FILTER_H

#include "aggregation/engine/dataset.h"
#include "aggregation/filtering/hdf5_filters.h"

/* Lasts for one call of the program. It starts zeroed but for `dataset`. */
struct chunk_filter {
    const struct dataset *dataset;
    struct hdf5_filters hdf5_filters;
    unsigned crew_threads; /* that share each chunk */
};

void chunk_filter_close(struct chunk_filter *filter);

/* How many threads may use the filter at once on `chunks` chunks. With 1, it must be the calling thread. */
unsigned chunk_filter_threads(const struct chunk_filter *filter, size_t chunks);

/* The same, for encoding. Where that gives 1, the other threads help the calling one with each large chunk.
 */
unsigned chunk_filter_plan_threads(struct chunk_filter *filter, size_t chunks);

/* The room that chunk_filter_encode() asks for. Only a pipeline that HDF5 runs, on its one thread, ever needs
 * more. */
size_t chunk_filter_bound(const struct chunk_filter *filter);

/* Stores at `offset` in `out`, which grows if it is too small. `worker` is as in pool.h; 0 outside a pool. */
bool chunk_filter_encode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *raw,
                         struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                         struct failure *failure);

bool chunk_filter_decode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure);

#endif
