#include "interpose/binding/slots.h"

#include "interpose/binding/library.h"
#include "support/entry_points.h"
#include "support/imports.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* Every program pays for each page that we touch as it starts. That of .data is touched already. */
#define IN_DATA __attribute__((section(".data")))

IN_DATA static struct loaded_object ourselves;
IN_DATA static pthread_once_t found_ourselves = PTHREAD_ONCE_INIT;
IN_DATA static enum { NOTHING_RUN, OTHERS_STARTING, STARTED } stage;
IN_DATA static uint64_t settled_loads; /* the first so many objects have no slot left to bind */

static void find_ourselves(void)
{
    loader_object_at(&ourselves, &ourselves);
}

static bool is_of_hdf5(const char *name)
{
    return name[0] == 'H' && name[1] == '5';
}

static bool may_be_wrapped(const char *name)
{
    const char *plain = name + (*name == 'P');
    return is_of_hdf5(name) || (*plain == 'M' && strncmp(plain, "MPI_", 4) == 0);
}

/* NULL if the name has none. */
static const void *wrapper_of(const char *name)
{
    return may_be_wrapped(name) ? loader_export(&ourselves, name) : NULL;
}

struct binding {
    void **only_slot; /* or NULL for all */
    void *scope;
    void *context; /* of the last slot */
};

/* The loader keeps a library for as long as a module that is bound to it, even one that does not name it. */
static void *context_of(const struct import *import, void *scope, void *target)
{
    const bool must_stay = !scope || loader_find(scope, imports_name(import)) != target;

    if (is_of_hdf5(imports_name(import)))
        return library_defining(imports_name(import), target, scope, must_stay);
    if (must_stay)
        loader_open(target);
    return target;
}

static bool reaches_wrapper(const struct import *import)
{
    const void *value = imports_read(import->slot);
    return range_holds(ourselves.range, (uintptr_t)value) && value == wrapper_of(imports_name(import));
}

static bool is_weak(const struct import *import)
{
    return ELF64_ST_BIND(import->symbol->st_info) == STB_WEAK;
}

static void bind_slot(const struct import *import, void *data)
{
    struct binding *binding = data;

    if ((binding->only_slot && binding->only_slot != import->slot) || !reaches_wrapper(import))
        return;
    void *target = loader_resolve(RTLD_NEXT, binding->scope, imports_name(import), imports_version(import));
    if (!target || range_holds(ourselves.range, (uintptr_t)target)) {
        if (is_weak(import))
            imports_write(import, NULL);
        return;
    }
    binding->context = context_of(import, binding->scope, target);
    void *entry = entry_points_get(wrapper_of(imports_name(import)), binding->context);
    if (entry)
        imports_write(import, entry);
}

/* The handle keeps the object loaded, and opening it waits for another thread that is still loading it. */
static void *bind_object(const void *address, void **only_slot)
{
    struct binding binding = {.only_slot = only_slot, .scope = loader_open_scope(address)};
    struct loaded_object object;

    if (loader_object_at(address, &object))
        imports_visit(&object, bind_slot, &binding);
    if (binding.scope)
        dlclose(binding.scope);
    return binding.context;
}

static void take_if_unbound(const struct import *import, void *slot)
{
    if (reaches_wrapper(import))
        *(void ***)slot = import->slot;
}

/* Most objects end here. HDF5 and MPI also call their own functions through slots. */
static void **unbound_slot_of(const struct loaded_object *object)
{
    void **slot = NULL;

    if (object->dynamic != ourselves.dynamic &&
        (loader_may_need(object, may_be_wrapped) || loader_export(object, "H5Fclose") ||
         loader_export(object, "PMPI_Finalize")))
        imports_visit(object, take_if_unbound, &slot);
    return slot;
}

struct sweep {
    size_t visited, done;
    void **slot;
};

static bool take_next_unbound(const struct loaded_object *object, void *data)
{
    struct sweep *sweep = data;
    return sweep->visited++ >= sweep->done && (sweep->slot = unbound_slot_of(object));
}

/* Moves on to the next object that has a slot to bind. */
static bool next_unbound(struct sweep *sweep)
{
    *sweep = (struct sweep){.done = sweep->visited};
    return loader_visit(take_next_unbound, sweep);
}

static void clear_if_absent(const struct import *import, void *unused)
{
    (void)unused;
    if (is_weak(import) && reaches_wrapper(import) && !loader_find(RTLD_NEXT, imports_name(import)))
        imports_write(import, NULL);
}

/* Other constructors precede ours, and may probe. The rest must wait: dlopen() would reorder them. */
__attribute__((noinline)) static void clear_first_weak_imports(void)
{
    struct loaded_object object;

    pthread_once(&found_ourselves, find_ourselves);
    settled_loads = loader_counts().loads;
    for (struct sweep sweep = {0}; next_unbound(&sweep); settled_loads = 0)
        if (loader_object_at(sweep.slot, &object))
            imports_visit(&object, clear_if_absent, NULL);
}

__attribute__((constructor)) static void bind_first_objects(void)
{
    const int saved_errno = errno;
    const uint64_t loads = loader_counts().loads;

    pthread_once(&found_ourselves, find_ourselves);
    for (struct sweep sweep = {0}; loads > settled_loads && next_unbound(&sweep);)
        bind_object(sweep.slot, NULL);
    settled_loads = loads;
    stage = STARTED;
    errno = saved_errno;
}

__attribute__((noinline)) static void bind_new_object(const void *address)
{
    const int saved_errno = errno;
    struct loaded_object object;

    if (loader_counts().loads > settled_loads && loader_object_at(address, &object)) {
        library_forget_unloaded(object.range);
        if (unbound_slot_of(&object))
            bind_object(address, NULL);
    }
    errno = saved_errno;
}

/* Code that is built for a sanitizer cannot run until a constructor has started that. */
__attribute__((weak)) void sanitizer_landmark(void) __asm__("__sanitizer_set_report_path");

/*
 * The C library's start-up code, which is linked into every object, calls __gmon_start__ if there is one:
 * after the object is bound, before its constructors, and before it joins the global scope. A wrapper of
 * dlopen() would come too late, and would change where it searches.
 */
void slots_object_starts(void) EXPORTED_AS("__gmon_start__");
__attribute__((no_sanitize("address", "thread", "undefined"))) void slots_object_starts(void)
{
    if (stage == STARTED) {
        bind_new_object(__builtin_return_address(0));
    } else if (stage == NOTHING_RUN && !sanitizer_landmark) {
        stage = OTHERS_STARTING;
        clear_first_weak_imports();
    }
}

const void *slots_wrapper_of(const char *name)
{
    pthread_once(&found_ourselves, find_ourselves);
    return wrapper_of(name);
}

void *slots_bind(void **slot)
{
    return bind_object(slot, slot);
}
