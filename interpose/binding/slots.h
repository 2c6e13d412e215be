/*
 * The loader binds every module's H5Dwrite to our one wrapper, and so hides which HDF5 it would have chosen.
 * We therefore point each such import slot at an entry point that carries the answer: a struct library, or
 * the function of MPI. Most slots are bound before their module's constructors run. Thread-safe.
 */
#ifndef INTERPOSE_BINDING_SLOTS_H
#define INTERPOSE_BINDING_SLOTS_H

/* The wrapper that we export under this name, or NULL. */
const void *slots_wrapper_of(const char *name);

/* Binds a slot that leads to a wrapper itself, and gives the answer; or NULL. */
void *slots_bind(void **slot);

#endif
