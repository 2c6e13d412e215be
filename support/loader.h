/* Questions to the dynamic loader about the objects of this process. None of them loads anything. */
#ifndef SUPPORT_LOADER_H
#define SUPPORT_LOADER_H

#include <stdbool.h>
#include <stdint.h>

/* The addresses that an object spans. */
struct address_range {
    uintptr_t start;
    uintptr_t end;
};

static inline bool range_holds(struct address_range range, uintptr_t address)
{
    return range.start <= address && address < range.end;
}

/* The object that holds `address`, or that address alone if none does. */
struct address_range loader_range(const void *address);

/* How many objects have been unloaded so far. While it stands, ranges stay true. */
uint64_t loader_unloads(void);

/* A handle for dlsym() and dlclose() to the shared object that holds `address`; or NULL. */
void *loader_open(const void *address);

/* True if the object behind the handle gives its symbols versions. */
bool loader_has_versions(void *object);

/* dlsym() that leaves no message for dlerror(). */
void *loader_find(void *scope, const char *name);

/* Likewise, as the loader binds an import that asks for `version`, which may be NULL. */
void *loader_find_version(void *scope, const char *name, const char *version);

/* The first definition in an object that was loaded after us, even privately, as Python loads its modules. */
void *loader_find_anywhere(const char *name);

#endif
