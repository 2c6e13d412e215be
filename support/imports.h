/*
 * The import table of one loaded object: the slots through which it reaches other objects. Thread-safe.
 * On processors other than x86-64 and 64-bit ARM, no slot is found.
 */
#ifndef SUPPORT_IMPORTS_H
#define SUPPORT_IMPORTS_H

#include "support/loader.h"

struct import {
    const struct loaded_object *object;
    void **slot;
    const Elf64_Sym *symbol;
    const char *strings;
};

static inline const char *imports_name(const struct import *import)
{
    return import->strings + import->symbol->st_name;
}

/* Visits each slot that holds a symbol's address, or will at its first use. */
void imports_visit(const struct loaded_object *object, void (*visit)(const struct import *, void *data),
                   void *data);

static inline void *imports_read(void *const *slot)
{
    return __atomic_load_n(slot, __ATOMIC_ACQUIRE);
}

/* The loader must have finished with the object. Protections are left as they were. */
bool imports_write(const struct import *import, void *value);

/* The symbol version that it asks for, or NULL. */
const char *imports_version(const struct import *import);

/*
 * Makes the object behind a dlopen() handle, and no other, call `replacement` for `name`. Before any slot
 * changes, `*previous` gets the function that it would have called, which is never a stub for lazy binding.
 * A repeated call changes nothing. False if it does not import the name, or the slot cannot be written.
 */
bool imports_replace(void *object, const char *name, void *replacement, void **previous);

#endif
