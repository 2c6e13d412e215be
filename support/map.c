#include "support/map.h"

#include "support/numbers.h"

#include <stdlib.h>

static size_t home_slot(const struct map *map, uint64_t key)
{
    return hash_mix(0, key) & (map->capacity - 1);
}

/* The key's slot, or the empty one where it belongs. */
static struct map_slot *probe(const struct map *map, uint64_t key)
{
    size_t i = home_slot(map, key);
    while (map->slots[i].value && map->slots[i].key != key)
        i = (i + 1) & (map->capacity - 1);
    return &map->slots[i];
}

void *map_get(const struct map *map, uint64_t key)
{
    return map->count ? probe(map, key)->value : NULL;
}

static bool enlarge(struct map *map, struct failure *failure)
{
    struct map bigger = {.capacity = larger(16, 2 * map->capacity), .count = map->count};

    bigger.slots = failure_calloc(failure, bigger.capacity, sizeof *bigger.slots);
    if (!bigger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *probe(&bigger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = bigger;
    return true;
}

bool map_add(struct map *map, uint64_t key, void *value, struct failure *failure)
{
    if (2 * map->count >= map->capacity && !enlarge(map, failure))
        return false;
    *probe(map, key) = (struct map_slot){key, value};
    map->count++;
    return true;
}

void *map_remove(struct map *map, uint64_t key)
{
    void *value = map_get(map, key);
    if (!value)
        return NULL;

    /* Closes the gap, so that no later entry of the same run becomes unreachable. */
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(probe(map, key) - map->slots);
    for (size_t i = (gap + 1) & mask; map->slots[i].value; i = (i + 1) & mask)
        if (((i - home_slot(map, map->slots[i].key)) & mask) >= ((i - gap) & mask)) {
            map->slots[gap] = map->slots[i];
            gap = i;
        }
    map->slots[gap].value = NULL;
    map->count--;
    return value;
}

void map_free(struct map *map, void (*release)(void *value))
{
    for (size_t i = 0; release && i < map->capacity; i++)
        if (map->slots[i].value)
            release(map->slots[i].value);
    free(map->slots);
    *map = (struct map){0};
}
