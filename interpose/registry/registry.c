#include "interpose/registry/registry.h"

static struct registry registries[LIBRARY_MAX];

void registry_unlock_all(void)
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

    pthread_once(&once, registry_unlock_all);
    pthread_mutex_lock(&registry->lock);
}

bool registry_try_lock(struct registry *registry)
{
    return pthread_mutex_trylock(&registry->lock) == 0;
}

void registry_unlock(struct registry *registry)
{
    pthread_mutex_unlock(&registry->lock);
}
