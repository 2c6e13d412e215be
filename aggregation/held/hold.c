#include "aggregation/held/hold.h"

#include "support/numbers.h"

#include <stdlib.h>

/* The C library reuses smaller blocks itself. */
#define SMALLEST_SPARE_BYTES (32 * KIB)

/* Lies at the start of the memory that it describes. */
struct spare {
    struct spare *next;
    size_t capacity;
};

static struct buffer unlink_spare(struct hold *hold, struct spare **link)
{
    struct spare *spare = *link;

    *link = spare->next;
    hold->spare_bytes -= spare->capacity;
    return (struct buffer){(unsigned char *)spare, spare->capacity};
}

static bool has_room(const struct hold *hold, size_t bytes, uint64_t budget_bytes)
{
    return hold->excess_bytes + hold->parcel_bytes + hold->spare_bytes + bytes <= budget_bytes;
}

bool hold_take(struct hold *hold, struct buffer *buffer, size_t bytes, uint64_t budget_bytes,
               struct failure *failure)
{
    for (struct spare **link = &hold->spares; *link && bytes >= SMALLEST_SPARE_BYTES; link = &(*link)->next) {
        if ((*link)->capacity == bytes) {
            *buffer = unlink_spare(hold, link);
            return true;
        }
    }
    while (hold->spares && !has_room(hold, bytes, budget_bytes))
        free(unlink_spare(hold, &hold->spares).bytes);
    return buffer_reserve(buffer, bytes, 0, failure);
}

void hold_give_back(struct hold *hold, struct buffer *buffer, uint64_t budget_bytes)
{
    if (buffer->capacity < SMALLEST_SPARE_BYTES || !has_room(hold, buffer->capacity, budget_bytes)) {
        buffer_free(buffer);
        return;
    }
    struct spare *spare = (struct spare *)(void *)buffer->bytes;
    *spare = (struct spare){hold->spares, buffer->capacity};
    hold->spares = spare;
    hold->spare_bytes += spare->capacity;
    *buffer = (struct buffer){0};
}

void hold_free_spares(struct hold *hold)
{
    while (hold->spares)
        free(unlink_spare(hold, &hold->spares).bytes);
}

static void count(struct held_dataset *held, enum held_state state, uint64_t bytes)
{
    hold_of(held)->excess_bytes -= hold_excess_bytes(held);
    held->resting_bytes[state] = bytes;
    hold_of(held)->excess_bytes += hold_excess_bytes(held);
}

void hold_rest(struct held_dataset *held, struct held_chunk *chunk, enum held_state state)
{
    chunk->state = state;
    chunk->last_use = ++hold_of(held)->uses;
    TAILQ_INSERT_TAIL(&held->resting[state], chunk, link);
    count(held, state, held->resting_bytes[state] + hold_chunk_cost(held));
}

void hold_lift(struct held_dataset *held, struct held_chunk *chunk)
{
    TAILQ_REMOVE(&held->resting[chunk->state], chunk, link);
    count(held, chunk->state, held->resting_bytes[chunk->state] - hold_chunk_cost(held));
}

void hold_discard(struct held_dataset *held, struct held_chunk *chunk)
{
    map_remove(&held->chunks, chunk->index);
    hold_give_back(hold_of(held), &chunk->raw, hold_budget_bytes(held));
    free(chunk);
}
