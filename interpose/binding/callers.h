/* Which library a wrapper's call would have reached without us. Thread-safe, and keeps errno. */
#ifndef INTERPOSE_BINDING_CALLERS_H
#define INTERPOSE_BINDING_CALLERS_H

/* Each wrapper uses one of these once, in its own body, before it calls anything. */

/* In wrap_NAME, for H5NAME. Never NULL. If the library is served, it comes into use; see library.h. */
#define CALLERS_LIBRARY() callers_library(__func__, __builtin_return_address(0))
struct library *callers_library(const char *function, const void *caller);

/* NULL if there is no MPI. `looked_up` starts as NULL, and keeps the answer for pointers from dlsym(). */
#define CALLERS_MPI_FUNCTION(name, looked_up) \
    callers_mpi_function(name, __builtin_return_address(0), looked_up)
void *callers_mpi_function(const char *name, const void *caller, void *_Atomic *looked_up);

#endif
