/* The threads that share the work on one large chunk. */
#ifndef FILTERS_CREW_H
#define FILTERS_CREW_H

#include "support/pool.h"

/* Zeroed, it is the calling thread alone. The pool has no other work meanwhile. */
struct crew {
    struct pool *pool;
    unsigned threads;
};

static inline bool crew_run(struct crew crew, pool_task *task, void *context, size_t count,
                            struct failure *failure)
{
    if (crew.threads > 1)
        return pool_run(crew.pool, crew.threads, task, context, count, failure);
    for (size_t i = 0; i < count; i++)
        if (!task(context, i, 0, failure))
            return false;
    return true;
}

#endif
