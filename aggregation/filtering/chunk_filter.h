/* Raw chunks to stored chunks and back, by our codecs or else by HDF5's filters. Local. */
#ifndef AGGREGATION_FILTERING_CHUNK_FILTER_H
#define AGGREGATION_FILTERING_CHUNK_FILTER_H

#include "aggregation/engine/dataset.h"
#include "aggregation/filtering/hdf5_filters.h"
#include "aggregation/store/mpio/ledger.h"

/* Lasts for one call of the program. It starts zeroed but for `dataset`. */
struct chunk_filter {
    const struct dataset *dataset;
    struct hdf5_filters hdf5_filters;
};

void chunk_filter_close(struct chunk_filter *filter);

/* How many threads may use the filter at once on `chunks` chunks. With 1, it must be the calling thread. */
unsigned chunk_filter_threads(const struct chunk_filter *filter, size_t chunks);

/* The room that chunk_filter_encode() asks for. Only a pipeline that HDF5 runs, on its one thread, ever needs
 * more. */
size_t chunk_filter_bound(const struct chunk_filter *filter);

/* Stores at `offset` in `out`, which grows if it is too small. `worker` is as in pool.h; 0 outside a pool. */
bool chunk_filter_encode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *raw,
                         struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                         struct failure *failure);

bool chunk_filter_decode(struct chunk_filter *filter, unsigned worker, uint64_t chunk, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure);

/* What the file holds at `extent`, or a blank chunk if that is empty. On the calling thread only. */
bool chunk_filter_load(struct chunk_filter *filter, uint64_t chunk, const struct extent *extent, void *raw,
                       struct failure *failure);

/* Room for one raw chunk that belongs to `worker`, and that the functions above leave alone; or NULL. */
void *chunk_filter_scratch(const struct chunk_filter *filter, unsigned worker, struct failure *failure);

/* Frees the workers' memory, which is otherwise kept from call to call. */
void chunk_filter_release_memory(void);

#endif
