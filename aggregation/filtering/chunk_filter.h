/* Raw chunks to stored chunks and back, by our codecs or else by HDF5's filters. Local. */
#ifndef AGGREGATION_FILTERING_CHUNK_FILTER_H
#define AGGREGATION_FILTERING_CHUNK_FILTER_H

#include "aggregation/engine/dataset.h"
#include "aggregation/filtering/hdf5_filters.h"
#include "aggregation/store/mpio/ledger.h"

/* Lasts for one call of the program. It starts zeroed but for `dataset`. */
struct coder {
    const struct dataset *dataset;
    struct foreign foreign;
};

void coder_close(struct coder *coder);

/* How many threads may use the coder at once on `chunks` chunks. With 1, it must be the calling thread. */
unsigned coder_threads(const struct coder *coder, size_t chunks);

/* The room that coder_encode() asks for. Only a foreign pipeline, on its one thread, ever needs more. */
size_t coder_bound(const struct coder *coder);

/* Stores at `offset` in `out`, which grows if it is too small. `worker` is as in pool.h; 0 outside a pool. */
bool coder_encode(struct coder *coder, unsigned worker, uint64_t chunk, const void *raw, struct buffer *out,
                  size_t offset, size_t *stored_bytes, uint32_t *mask, struct failure *failure);

bool coder_decode(struct coder *coder, unsigned worker, uint64_t chunk, const void *stored,
                  size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure);

/* What the file holds at `extent`, or a blank chunk if that is empty. On the calling thread only. */
bool coder_load(struct coder *coder, uint64_t chunk, const struct extent *extent, void *raw,
                struct failure *failure);

/* Room for one raw chunk that belongs to `worker`, and that the functions above leave alone; or NULL. */
void *coder_scratch(const struct coder *coder, unsigned worker, struct failure *failure);

/* Frees the workers' memory, which is otherwise kept from call to call. */
void coder_release_memory(void);

#endif
