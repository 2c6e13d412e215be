/* What is held in memory for the files of one HDF5 library, and the memory that it takes. */
#ifndef AGGREGATION_HELD_HOLD_H
#define AGGREGATION_HELD_HOLD_H

#include "aggregation/engine/dataset.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum held_state {
    HELD_PARTIAL,
    HELD_WHOLE,
    HELD_SENT, /* in a parcel, and read-only */
};

struct held_chunk {
    TAILQ_ENTRY(held_chunk) link; /* among those of its state, while it rests */
    enum held_state state;
    struct parcel *parcel;
    uint64_t index;
    uint64_t unwritten_bytes; /* less what has been written twice, so only a hint */
    uint64_t last_use;
    bool merged; /* it began as a stored chunk */
    struct buffer raw;
};

TAILQ_HEAD(held_chunks, held_chunk);

struct held_dataset {
    LIST_ENTRY(held_dataset) link;
    struct dataset *dataset; /* through one of the program's handles, which is open */
    struct grid grid;        /* for which the indices hold */
    struct map chunks;       /* by index */

    struct held_chunks resting[HELD_SENT]; /* the least recently written first */
    uint64_t resting_bytes[HELD_SENT];
    uint64_t cache_bytes; /* of HDF5's chunk cache, which our writes leave empty */
    unsigned threads;
    bool rewrites; /* the program has come back to a chunk that had left */
    bool stuck;    /* the last try to store its chunks failed */
};

/* Starts zeroed. */
struct hold {
    LIST_HEAD(, held_dataset) datasets;
    atomic_size_t dataset_count;
    bool closed; /* the process is ending, and nothing more may be held */
    uint64_t uses;

    struct parcel *oldest, *newest;
    size_t parcel_count;

    /* These three share BUFFER. */
    uint64_t excess_bytes; /* of resting chunks, beyond each dataset's `cache_bytes` */
    uint64_t parcel_bytes;
    uint64_t spare_bytes;
    struct spare *spares;
};

/* Memory for a chunk or a parcel, used before if possible: touching fresh pages costs more than the copy. */
bool hold_take(struct hold *hold, struct buffer *buffer, size_t bytes, uint64_t budget_bytes,
               struct failure *failure);
void hold_give_back(struct hold *hold, struct buffer *buffer, uint64_t budget_bytes);
void hold_free_spares(struct hold *hold);

/* Makes a chunk the most recent of those in a resting `state`, and takes it out again. */
void hold_rest(struct held_dataset *held, struct held_chunk *chunk, enum held_state state);
void hold_lift(struct held_dataset *held, struct held_chunk *chunk);

/* Forgets a chunk that is in no list. */
void hold_discard(struct held_dataset *held, struct held_chunk *chunk);

static inline struct hold *hold_of(const struct held_dataset *held)
{
    return held->dataset->file->hold;
}

static inline uint64_t hold_budget_bytes(const struct held_dataset *held)
{
    return engine_budget_bytes(&held->dataset->file->settings, FOR_HELD);
}

/* With its record and its slots in the map, which outweigh a tiny chunk. */
static inline uint64_t hold_chunk_cost(const struct held_dataset *held)
{
    return held->grid.chunk_bytes + sizeof(struct held_chunk) + 4 * sizeof(struct map_slot);
}

static inline uint64_t hold_excess_bytes(const struct held_dataset *held)
{
    const uint64_t bytes = held->resting_bytes[HELD_PARTIAL] + held->resting_bytes[HELD_WHOLE];
    return bytes > held->cache_bytes ? bytes - held->cache_bytes : 0;
}

#endif
