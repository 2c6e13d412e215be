/* Our own work inside one of the program's calls: hidden from it if all goes well, an HDF5 error if not. */
#ifndef INTERPOSE_REGISTRY_CALL_H
#define INTERPOSE_REGISTRY_CALL_H

#include "interpose/binding/library.h"
#include "interpose/registry/open_files.h"
#include "support/hdf5/error_stack.h"

struct call {
    const char *function;
    struct hush hush;
    struct failure failure;
    bool locked;
    bool reading; /* a failure is a read error, and not a write error */
};

/* False if the library has no tracked file, or if the call is HDF5's own in the course of our work. */
bool call_concerns_us(const struct library *library);
bool call_is_nested(void);

/* Starts work on the served library. No call is forwarded until call_end(). */
void call_begin(struct call *call, const char *function);

/* Takes the engine's lock until call_end(), as any work on a tracked file must. */
void call_lock(struct call *call);

/* The tracked file that `id` is in, with the lock taken; or NULL. */
struct open_file *call_file(struct call *call, hid_t id);

/* Takes up the failure of one step, if it is the first, and has the rank at fault print it. */
void call_fail(struct call *call, const struct file *file, const char *label, const struct failure *failure);

void call_end(struct call *call);

/* After call_end(): `status`, unless the call has failed. Then -1, with the cause on the error stack. */
herr_t call_result(const struct call *call, herr_t status);

/* call_end() and call_result(), for a call that is not forwarded. */
herr_t call_finish(struct call *call);

/* The error line for `failure`, if this rank is the one at fault. `label` may be NULL. */
void call_print_failure(const struct file *file, const char *label, const struct failure *failure);

/* The engine's lock, for work that calls no HDF5. A thread may take it again. */
void call_lock_engine(void);
void call_unlock_engine(void);

#endif
