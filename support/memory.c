#include "support/memory.h"

#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define ARENA_FIRST_BYTES (2 * KIB) /* enough for a typical small write */
#define ARENA_LARGEST_BYTES MIB     /* bounds what the last block wastes */
#define HUGE_PAGE_BYTES (2 * MIB)
#define CACHE_LINE_BYTES 64

struct arena_block {
    struct arena_block *older;
    size_t used;
    size_t capacity;
    uint64_t words[];
};

bool memory_grow(void *array, size_t *capacity, size_t count, size_t item_bytes, struct failure *failure)
{
    size_t wanted = larger(larger(count, 8), *capacity + *capacity / 2);
    size_t bytes = saturating_product(wanted, item_bytes);
    void *items;

    memcpy(&items, array, sizeof items);
    items = bytes <= PTRDIFF_MAX ? realloc(items, bytes) : NULL;
    if (!items)
        return OUT_OF_MEMORY(failure, "%zu items of %zu bytes", wanted, item_bytes);
    memcpy(array, &items, sizeof items);
    *capacity = wanted;
    return true;
}

void *arena_allocate(struct arena *arena, size_t bytes, struct failure *failure)
{
    struct arena_block *block = arena->newest;

    bytes = round_up(bytes, sizeof(uint64_t));
    if (!block || block->capacity - block->used < bytes) {
        size_t usual = block ? smaller(2 * block->capacity, ARENA_LARGEST_BYTES) : ARENA_FIRST_BYTES;
        size_t capacity = larger(bytes, usual);
        block = malloc(sizeof *block + capacity);
        if (!block) {
            failure_record_no_memory(failure, "%zu bytes", capacity);
            return NULL;
        }
        *block = (struct arena_block){.older = arena->newest, .capacity = capacity};
        arena->newest = block;
    }
    block->used += bytes;
    return (char *)block->words + block->used - bytes;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
}

bool buffer_reserve(struct buffer *buffer, size_t bytes, size_t kept_bytes, struct failure *failure)
{
    if (buffer->bytes && bytes <= buffer->capacity)
        return true;
    if (kept_bytes == 0)
        buffer_free(buffer);

    size_t capacity = larger(larger(bytes, CACHE_LINE_BYTES), kept_bytes + kept_bytes / 2);
    bool huge = capacity >= HUGE_PAGE_BYTES;
    void *fresh;
    if (posix_memalign(&fresh, huge ? HUGE_PAGE_BYTES : CACHE_LINE_BYTES, capacity) != 0)
        return OUT_OF_MEMORY(failure, "a buffer of %zu bytes", capacity);
    if (huge)
        madvise(fresh, capacity, MADV_HUGEPAGE); /* one page fault in place of 512 */

    if (buffer->bytes)
        memcpy(fresh, buffer->bytes, kept_bytes);
    free(buffer->bytes);
    *buffer = (struct buffer){fresh, capacity};
    return true;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
