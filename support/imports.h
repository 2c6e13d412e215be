/* The import table of one loaded object: the slots through which it calls other objects. Thread-safe. */
#ifndef SUPPORT_IMPORTS_H
#define SUPPORT_IMPORTS_H

#include <stdbool.h>

/*
 * Makes the object behind a dlopen() handle, and no other, call `replacement` for `name`. Before any slot
 * changes, `*previous` gets the function that it would have called, which is never a stub for lazy binding.
 * A repeated call changes nothing. False if it does not import the name, or the slot cannot be written.
 */
bool imports_replace(void *object, const char *name, void *replacement, void **previous);

#endif
