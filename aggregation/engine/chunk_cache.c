#include "aggregation/engine/chunk_cache.h"

#include "support/numbers.h"

#include <stdlib.h>

/* The map may have four slots for each chunk. */
uint64_t chunk_cache_cost(size_t size)
{
    return sizeof(struct cached_chunk) + 4 * sizeof(struct map_slot) + size;
}

static void unlink_chunk(struct chunk_cache *cache, const struct cached_chunk *cached)
{
    *(cached->older ? &cached->older->newer : &cache->oldest) = cached->newer;
    *(cached->newer ? &cached->newer->older : &cache->newest) = cached->older;
}

static struct cached_chunk *link_as_newest(struct chunk_cache *cache, struct cached_chunk *cached)
{
    cached->last_read = cache->read;
    cached->older = cache->newest;
    cached->newer = NULL;
    *(cache->newest ? &cache->newest->newer : &cache->oldest) = cached;
    return cache->newest = cached;
}

static struct cached_chunk *take_out(struct chunk_cache *cache, struct cached_chunk *cached)
{
    unlink_chunk(cache, cached);
    map_remove(&cache->chunks, hash_mix(cached->contents, cached->chunk));
    cache->held_bytes -= chunk_cache_cost(cached->size);
    return cached;
}

struct cached_chunk *chunk_cache_find(struct chunk_cache *cache, uint64_t contents, uint64_t chunk)
{
    struct cached_chunk *cached = map_get(&cache->chunks, hash_mix(contents, chunk));

    if (!cached || cached->contents != contents || cached->chunk != chunk)
        return NULL;
    unlink_chunk(cache, cached);
    return link_as_newest(cache, cached);
}

/* A read of more chunks than fit keeps its first ones. If they took turns, the next such read would find
 * none. */
struct cached_chunk *chunk_cache_add(struct chunk_cache *cache, const void *owner, uint64_t contents,
                                     uint64_t chunk, size_t size, uint64_t limit_bytes)
{
    const uint64_t key = hash_mix(contents, chunk);
    const uint64_t cost = chunk_cache_cost(size);
    struct cached_chunk *cached = NULL;

    limit_bytes = larger(limit_bytes, cache->granted_bytes);
    if (cost > limit_bytes || map_get(&cache->chunks, key))
        return NULL;
    while (cache->held_bytes + cost > limit_bytes) {
        free(cached);
        if (cache->oldest->last_read == cache->read)
            return NULL;
        cached = take_out(cache, cache->oldest);
    }
    if (!cached || cached->size != size) {
        free(cached);
        cached = malloc(sizeof *cached + size);
    }
    if (!cached || !map_add(&cache->chunks, key, cached, NULL)) {
        free(cached);
        return NULL;
    }
    *cached = (struct cached_chunk){.contents = contents, .chunk = chunk, .owner = owner, .size = size};
    cache->held_bytes += cost;
    return link_as_newest(cache, cached);
}

void chunk_cache_trim(struct chunk_cache *cache, uint64_t limit_bytes)
{
    while (cache->held_bytes > larger(limit_bytes, cache->granted_bytes))
        free(take_out(cache, cache->oldest));
}

void chunk_cache_drop(struct chunk_cache *cache, const void *owner)
{
    for (struct cached_chunk *cached = cache->oldest, *next; cached; cached = next) {
        next = cached->newer;
        if (cached->owner == owner)
            free(take_out(cache, cached));
    }
}

void chunk_cache_empty(struct chunk_cache *cache)
{
    while (cache->oldest)
        free(take_out(cache, cache->oldest));
    map_free(&cache->chunks, NULL);
}
