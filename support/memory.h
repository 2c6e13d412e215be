/* Three ways of holding memory: growing arrays, arenas and reusable buffers. All start zeroed. */
#ifndef SUPPORT_MEMORY_H
#define SUPPORT_MEMORY_H

#include "support/failure.h"

#include <stdbool.h>
#include <stddef.h>

/* Makes `*array`, a pointer from malloc() or NULL, hold at least `count` items. It keeps its contents. */
#define MEMORY_GROW(array, capacity, count, failure) \
    ((count) <= *(capacity) || memory_grow(array, capacity, count, sizeof **(array), failure))

bool memory_grow(void *array, size_t *capacity, size_t count, size_t item_bytes, struct failure *failure);

/* Many small allocations that never move, freed together. */
struct arena {
    struct arena_block *newest;
};

/* Aligned to 8 bytes; NULL on failure. */
void *arena_allocate(struct arena *arena, size_t bytes, struct failure *failure);
void arena_free(struct arena *arena);

/* Bulk memory that is kept from write to write, because touching fresh pages costs as much as a copy. */
struct buffer {
    unsigned char *bytes;
    size_t capacity;
};

/* Makes room for `bytes`. Only the first `kept_bytes` of the contents survive. */
bool buffer_reserve(struct buffer *buffer, size_t bytes, size_t kept_bytes, struct failure *failure);
void buffer_free(struct buffer *buffer);

#endif
