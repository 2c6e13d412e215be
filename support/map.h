/* A hash table from 64-bit keys to pointers. It starts zeroed. */
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include "support/failure.h"

#include <stdint.h>

struct map {
    struct map_slot {
        uint64_t key;
        void *value; /* NULL in an empty slot */
    } * slots;
    size_t capacity;
    size_t count;
};

/* NULL if the key is absent. */
void *map_get(const struct map *map, uint64_t key);

/* Adds a key that is absent. `value` is not NULL. */
bool map_add(struct map *map, uint64_t key, void *value, struct failure *failure);

/* Gives the value that the key had, or NULL. Other entries may move to earlier slots. */
void *map_remove(struct map *map, uint64_t key);

/* Empties the map, and passes each value to `release` unless that is NULL. */
void map_free(struct map *map, void (*release)(void *value));

#endif
