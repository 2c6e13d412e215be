#include "interpose/registry/registry.h"

static struct registry registries[LIBRARY_MAX];

static void make_locks(void)
{
    for (size_t i = 0; i < LIBRARY_MAX; i++)
        registries[i].lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

struct registry *registry_of(const struct library *library)
{
    return &registries[library_number(library)];
}

void registry_lock(struct registry *registry)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, make_locks);
    pthread_mutex_lock(&registry->lock);
}

void registry_unlock(struct registry *registry)
{
    pthread_mutex_unlock(&registry->lock);
}
