/*
 * One of the program's calls, from its wrapper to its return, under the lock of its library. It takes turns
 * between our own work, which is hidden from the program if all goes well, and what is forwarded to HDF5.
 */
#ifndef INTERPOSE_REGISTRY_CALL_H
#define INTERPOSE_REGISTRY_CALL_H

#include "interpose/registry/open_datasets.h"
#include "support/hdf5/error_stack.h"

/*
 * What code below HDF5 may know of this thread's innermost call. It is a copy, and no pointer to the stack,
 * since a program's handler of errors may leave a call by longjmp() or an exception. Its records then just
 * stay.
 */
struct call_subject {
    struct library *library; /* NULL outside any call */
    struct open_file *file;
    struct open_dataset *dataset;
    enum activity activity; /* what the report counts the time as; ACTIVITIES for nothing */
    uint64_t start;
};

struct call_subject *call_subject(void);

struct call {
    struct library *library;
    struct registry *registry;
    const char *function;
    struct open_file *file;       /* a tracked one, or NULL; see lookup.h */
    struct open_dataset *dataset; /* likewise */

    int64_t status; /* of what has been forwarded: the first failure, or else the last result */
    hid_t errors;   /* what that failure left on the error stack, while we work */
    bool is_working;
    struct hush hush;

    bool is_reading;
    struct call_subject outer; /* HDF5 may call the program back */
    struct failure failure;    /* of our own work; only `failed` is set until then */
};

/* False, with nothing to end, if we have no file in the library, or if the call comes from our own work. */
bool call_begin(struct call *call, struct library *library, const char *function, enum activity activity);

/* The same for a library that is served, whatever files it has. */
void call_begin_anyway(struct call *call, struct library *library, const char *function,
                       enum activity activity);

/* Before any HDF5 call of ours that might fail. Errors are not printed, and wrappers only forward. */
void call_work(struct call *call);

/* Makes a call to HDF5 on the program's behalf, and gives its result. */
#define CALL_FORWARD(call, expression) (call_stop_work(call), call_note_status(call, (int64_t)(expression)))
void call_stop_work(struct call *call);
int64_t call_note_status(struct call *call, int64_t status);

/* The call's subject from now on, which it keeps from being freed. */
void call_attach(struct call *call, struct open_file *file, struct open_dataset *dataset);

/* Takes up the failure of one step, if it is the first, and has the rank at fault print it. */
void call_fail(struct call *call, const struct file *file, const char *label, const struct failure *failure);
void call_fail_in_dataset(struct call *call, const struct failure *failure);

/* The error line for `failure`, if this rank is the one at fault. `label` may be NULL. */
void call_print_failure(const struct file *file, const char *label, const struct failure *failure);

/* Adds the innermost call's time so far to the report. That is all of it, if the file is about to stop. */
void call_charge(void);

/* The status, unless our own work has failed. Then -1, with the cause on the error stack. */
int64_t call_end(struct call *call);

#endif
