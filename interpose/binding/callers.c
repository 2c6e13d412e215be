#include "interpose/binding/callers.h"

#include "interpose/binding/library.h"
#include "interpose/binding/slots.h"
#include "support/entry_points.h"
#include "support/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

enum { MAX_WATCHED = 8192, MAX_NAME_BYTES = 64, REMEMBERED_CALLERS = 8 };

/* Every slot in the process that imports a wrapped name, as of `counts`. */
static struct {
    struct loader_counts counts;
    size_t count;
    struct watched_slot {
        const void *wrapper;
        void **slot;
        struct address_range importer;
    } slots[MAX_WATCHED];
} watched;

static void watch_slot(const struct import *import, void *unused)
{
    const void *wrapper = slots_wrapper_of(imports_name(import));

    (void)unused;
    if (wrapper && watched.count < MAX_WATCHED)
        watched.slots[watched.count++] = (struct watched_slot){wrapper, import->slot, import->object->range};
}

static bool watch_object(const struct loaded_object *object, void *unused)
{
    if (!range_holds(object->range, (uintptr_t)&watched))
        imports_visit(object, watch_slot, unused);
    return false;
}

struct trace {
    const void *wrapper;
    uintptr_t caller;
    void **slot;           /* that still leads to the wrapper itself; the caller's if there are several */
    void *callers_context; /* if the caller has a slot that is bound */
};

/* A visitor only so that no object is unloaded meanwhile. */
static bool search_slots(const struct loaded_object *unused, void *data)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const struct loader_counts counts = loader_counts();
    struct trace *trace = data;

    (void)unused;
    pthread_mutex_lock(&lock);
    if (counts.loads != watched.counts.loads || counts.unloads != watched.counts.unloads) {
        watched.counts = counts;
        watched.count = 0;
        loader_visit(watch_object, NULL);
    }
    for (const struct watched_slot *each = watched.slots; each < watched.slots + watched.count; each++) {
        if (each->wrapper != trace->wrapper)
            continue;
        const void *value = imports_read(each->slot);
        const bool is_callers = range_holds(each->importer, trace->caller);
        if (value == trace->wrapper && (is_callers || !trace->slot))
            trace->slot = each->slot;
        if (is_callers && !trace->callers_context)
            trace->callers_context = entry_points_context(value);
    }
    pthread_mutex_unlock(&lock);
    return true;
}

/*
 * The loader fills a lazy slot before it jumps, so the slot that leads to the wrapper is the one that this
 * call came through, wherever it will return. Another thread may bind that slot first.
 */
static void *trace_context(const char *name, const void *caller)
{
    const int saved_errno = errno;
    void *context = NULL;

    const void *wrapper = slots_wrapper_of(name);
    for (int attempt = 0; attempt < 2 && wrapper && !context; attempt++) {
        struct trace trace = {.wrapper = wrapper, .caller = (uintptr_t)caller};
        loader_visit(search_slots, &trace);
        if (trace.slot)
            context = slots_bind(trace.slot);
        if (!context)
            context = trace.callers_context;
        if (!trace.slot)
            break;
    }
    errno = saved_errno;
    return context;
}

/* A pointer from dlsym() has no slot. That searched the global scope, and then the scope of its caller. */
static struct library *library_by_lookup(const void *caller)
{
    static _Thread_local struct {
        uint64_t unloads;
        size_t count;
        struct known_caller {
            struct address_range range;
            struct library *library;
        } callers[REMEMBERED_CALLERS];
    } memory;
    const uint64_t unloads = loader_counts().unloads;

    if (unloads != memory.unloads)
        memory.count = 0;
    memory.unloads = unloads;
    for (size_t i = 0; i < memory.count && i < REMEMBERED_CALLERS; i++)
        if (range_holds(memory.callers[i].range, (uintptr_t)caller))
            return memory.callers[i].library;

    const int saved_errno = errno;
    void *scope = loader_open_scope(caller);
    struct library *library = library_in_scope(scope);
    if (scope)
        dlclose(scope);
    if (library->object)
        memory.callers[memory.count++ % REMEMBERED_CALLERS] =
            (struct known_caller){loader_range(caller), library};
    errno = saved_errno;
    return library;
}

struct library *callers_library(const char *function, const void *caller)
{
    struct library *library = entry_points_take_context();

    if (!library) {
        const char *suffix = strchrnul(function, '_');
        char name[MAX_NAME_BYTES] = "H5";
        if (*suffix)
            memcpy(name + 2, suffix + 1, strnlen(suffix + 1, sizeof name - 3));
        library = trace_context(name, caller);
    }
    if (!library)
        library = library_by_lookup(caller);
    library_is_served(library);
    return library;
}

static void *mpi_function_by_lookup(const char *name)
{
    const int saved_errno = errno;
    void *function = loader_find(RTLD_NEXT, name);

    if (!function)
        function = loader_find_anywhere(name);
    if (function)
        loader_open(function); /* and never closed, so that the pointer stays good */
    errno = saved_errno;
    return function;
}

void *callers_mpi_function(const char *name, const void *caller, void *_Atomic *looked_up)
{
    void *function = entry_points_take_context();

    if (!function)
        function = trace_context(name, caller);
    if (!function && !*looked_up)
        *looked_up = mpi_function_by_lookup(name);
    return function ? function : *looked_up;
}
