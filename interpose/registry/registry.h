/*
 * What we keep for one HDF5 library. Each wrapped call holds its lock, so no thread that is in another HDF5
 * ever waits for it.
 */
#ifndef INTERPOSE_REGISTRY_REGISTRY_H
#define INTERPOSE_REGISTRY_REGISTRY_H

#include "aggregation/engine/engine.h"
#include "interpose/binding/library.h"

struct registry {
    pthread_mutex_t lock;
    struct engine engine;
    struct map handles;      /* by identifier */
    size_t handles_to_sweep; /* see handles_add() */
    struct map serial_files; /* by HDF5's number for each */
    _Atomic size_t tracked_files;
    size_t journalled_files;
    size_t watched_files; /* that have rules or a report, to which every dataset matters */
    void *zlib_compress2; /* see compress2_slot.h */
    bool awaits_shutdown;
    bool has_exit_hook;
    bool has_tried_slot;
    enum { TRIAL_DUE, TRIAL_PASSED, TRIAL_FAILED } serial_trial;
};

struct registry *registry_of(const struct library *library);

/* For work that calls no HDF5. A thread may take it again. */
void registry_lock(struct registry *registry);
void registry_unlock(struct registry *registry);

/* For the process's end, when another thread may be in a call that never returns. */
bool registry_try_lock(struct registry *registry);

/* In a forked child, which lacks the threads that held them. */
void registry_unlock_all(void);

#endif
