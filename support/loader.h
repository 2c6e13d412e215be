/* Questions to the dynamic loader about the objects of this process. None of them loads anything. */
#ifndef SUPPORT_LOADER_H
#define SUPPORT_LOADER_H

#include <link.h>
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

/* The program or a shared object. Its pointers are good while it stays loaded. */
struct loaded_object {
    const char *path; /* empty for the program */
    uintptr_t base;
    struct address_range range;
    const Elf64_Phdr *segments;
    size_t segment_count;
    const Elf64_Dyn *dynamic;
};

/*
 * Visits the objects in the order of loading, until `visit` gives true. None is unloaded meanwhile.
 * `visit` must not call dlopen() or dlsym(), which would take the loader's two locks in the wrong order.
 */
typedef bool loader_visitor(const struct loaded_object *object, void *data);
bool loader_visit(loader_visitor *visit, void *data);

/* False if no object holds the address. */
bool loader_object_at(const void *address, struct loaded_object *object);

/* The object that holds `address`, or that address alone if none does. */
struct address_range loader_range(const void *address);

/* An entry of the dynamic section; 0 or NULL if there is none. */
uintptr_t loader_dynamic_value(const struct loaded_object *object, int64_t tag);
const void *loader_dynamic_address(const struct loaded_object *object, int64_t tag);

/* Of objects, so far. While `unloads` stands, ranges stay true. */
struct loader_counts {
    uint64_t loads, unloads;
};
struct loader_counts loader_counts(void);

/* A handle for dlsym() and dlclose() to the shared object that holds `address`; or NULL. */
void *loader_open(const void *address);

/*
 * A handle to the module whose dlopen() brought in the object at `address`. That object's imports are sought
 * in the global scope and then in this one. NULL for the program and what it is linked to.
 */
void *loader_open_scope(const void *address);

/* dlsym() that leaves no message for dlerror(). */
void *loader_find(void *scope, const char *name);

/*
 * What an import would be bound to now. `global` is RTLD_DEFAULT, or RTLD_NEXT to leave out our own exports.
 * `scope` and `version` may be NULL.
 */
void *loader_resolve(void *global, void *scope, const char *name, const char *version);

/* The first definition in an object that was loaded after us, even privately, as Python loads its modules. */
void *loader_find_anywhere(const char *name);

/* The function that an object with a GNU hash table exports under this name, or NULL. Takes no lock. */
const void *loader_export(const struct loaded_object *object, const char *name);

/* False if no undefined symbol of the object has a wanted name. Far quicker than to look at its slots. */
bool loader_may_need(const struct loaded_object *object, bool (*is_wanted)(const char *name));

#endif
