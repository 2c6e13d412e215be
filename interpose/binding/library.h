/* The HDF5 libraries of this process. All these functions are thread-safe. */
#ifndef INTERPOSE_BINDING_LIBRARY_H
#define INTERPOSE_BINDING_LIBRARY_H

#include "interpose/binding/callers.h"
#include "interpose/binding/wrapped_functions.h"
#include "support/loader.h"

#include <stdatomic.h>

/* Even a Python process with many packages holds two or three. Calls to any beyond this fail. */
enum { LIBRARY_MAX = 64 };

struct library {
    struct next_functions next; /* those that it lacks just fail */
    void *object;               /* for dlsym(); it may be unloaded between calls unless it is served */
    struct address_range range; /* empty while the record is free */
    struct real_hdf5 table;
    struct failure fault; /* why the table is of no use */

    atomic_bool is_kept;         /* loaded for good */
    atomic_bool examined;        /* the table or the fault is set */
    atomic_bool refused;         /* it has opened an MPI-IO file that we cannot serve */
    atomic_uint offered_filters; /* since it last started; see lent_filters.h */
    atomic_bool serves_serial;   /* it has opened a file under SERIAL */
};

/*
 * For slots.c and callers.c. The library behind `target`, which is the definition of `name` that an object
 * with this scope would be bound to; or the first library that the scope has. Never NULL.
 */
struct library *library_defining(const char *name, const void *target, void *scope, bool must_stay);
struct library *library_in_scope(void *scope);

/* For slots.c, as an object starts at `fresh`, and so while nothing else is being loaded. */
void library_forget_unloaded(struct address_range fresh);

/* The functions that we call ourselves, or NULL if its version is not one that we know. */
const struct real_hdf5 *library_table(struct library *library);

/* For MPI-IO files, which we serve in one library only. Fills `mpi`. False if we cannot serve it. */
bool library_serve(struct library *library, struct failure *failure);
struct library *library_served(void);

/* For serial files. False, and its `fault` says why, if we cannot. */
bool library_serve_serial(struct library *library);

/*
 * True if it is served in either way. It then comes into use on this thread, and `h5` is its table, as also
 * after the two functions above and after CALLERS_LIBRARY(). Inside our own work only the one in use is
 * served.
 */
bool library_is_served(const struct library *library);
struct library *library_in_use(void);

/* How deep this thread is in our own work. */
extern _Thread_local unsigned library_work_depth;

/* Of those that stay loaded, the one after `library`, or with NULL the first; or NULL. */
struct library *library_after(const struct library *library);

/* Different for each, and below LIBRARY_MAX. */
unsigned library_number(const struct library *library);

#endif
