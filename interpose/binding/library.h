/* The HDF5 libraries of this process, and which of them a caller was linked to. All are thread-safe. */
#ifndef INTERPOSE_BINDING_LIBRARY_H
#define INTERPOSE_BINDING_LIBRARY_H

#include "interpose/binding/wrapped_functions.h"

#include <stdatomic.h>

struct library {
    struct next_functions next; /* those that it lacks just fail */
    void *object;               /* kept open, so that this record stays true */
    struct real_hdf5 table;
    struct failure fault; /* why the table is of no use */

    bool global;                 /* in the global scope, and not only in that of some module */
    atomic_bool examined;        /* the table or the fault is set */
    atomic_bool refused;         /* it has opened an MPI-IO file that we cannot serve */
    atomic_uint offered_filters; /* since it last started; see lent_filters.h */
};

/* For a wrapper: the library that the call would have reached without us. Never NULL, and keeps errno. */
#define CALLERS_LIBRARY() library_of(__builtin_return_address(0))
struct library *library_of(const void *caller);

/* The functions that we call ourselves, or NULL if its version is not one that we know. */
const struct real_hdf5 *library_table(struct library *library);

/* Fills `h5` and `mpi` from the library, if no other has done so. False if we cannot serve it. */
bool library_serve(struct library *library, struct failure *failure);
struct library *library_served(void);
bool library_is_served(const struct library *library);

#endif
