/* The raw chunks that reads have decoded lately, in all files. A chunk is filed under its dataset's
 * `contents`. */
#ifndef AGGREGATION_ENGINE_CHUNK_CACHE_H
#define AGGREGATION_ENGINE_CHUNK_CACHE_H

#include "support/map.h"

struct cached_chunk {
    uint64_t contents;
    uint64_t chunk;
    const void *owner;
    bool decoded; /* `bytes` are set */
    size_t size;  /* of `bytes` */

    uint64_t last_read;
    struct cached_chunk *older, *newer;
    _Alignas(16) unsigned char bytes[];
};

/* Starts zeroed. */
struct chunk_cache {
    struct map chunks;
    struct cached_chunk *oldest, *newest;
    uint64_t held_bytes;
    uint64_t granted_bytes; /* what HDF5's own chunk caches would be holding in its place */
    uint64_t read;          /* counts the reads; a chunk that the present one has used stays */
};

/* NULL if it is absent. */
struct cached_chunk *chunk_cache_find(struct chunk_cache *cache, uint64_t contents, uint64_t chunk);

/* Room for a chunk that is absent, at the cost of the least recently used; or NULL. */
struct cached_chunk *chunk_cache_add(struct chunk_cache *cache, const void *owner, uint64_t contents,
                                     uint64_t chunk, size_t size, uint64_t limit_bytes);

/* Between reads. */
void chunk_cache_trim(struct chunk_cache *cache, uint64_t limit_bytes);
void chunk_cache_drop(struct chunk_cache *cache, const void *owner);
void chunk_cache_empty(struct chunk_cache *cache);

/* What a chunk of that size counts for. */
uint64_t chunk_cache_cost(size_t size);

#endif
