/* Further addresses for a function, each of which tells it by which one it was called. Thread-safe. */
#ifndef SUPPORT_ENTRY_POINTS_H
#define SUPPORT_ENTRY_POINTS_H

#include <stddef.h>

struct entry_point {
    const void *function; /* first, for the assembly code */
    void *context;
};

/* An address that jumps to `function` with its arguments and return address. NULL if none is left. */
void *entry_points_get(const void *function, void *context);

/* The context of such an address, or NULL for any other. */
void *entry_points_context(const void *address);

extern _Thread_local const struct entry_point *entry_points_latest __attribute__((tls_model("initial-exec")));

/* Once, as the function starts: the context, or NULL if it was called by its own address. */
static inline void *entry_points_take_context(void)
{
    const struct entry_point *entry = entry_points_latest;

    entry_points_latest = NULL;
    return entry ? entry->context : NULL;
}

#endif
