/* Why an operation failed on this rank: a kind for the code, and words for the user. */
#ifndef SUPPORT_FAILURE_H
#define SUPPORT_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

enum { FAILURE_CAUSE_BYTES = 400 };

enum failure_kind {
    FAILURE_OTHER,
    FAILURE_NO_SPACE,    /* a disk, a quota or the limit on a file's size */
    FAILURE_NO_MEMORY,   /* less use of memory might cure it */
    FAILURE_DAMAGED,     /* stored bytes were read, and are provably not what they must be */
    FAILURE_UNSUPPORTED, /* another HDF5, MPI or h5sluice might do it */
};

/*
 * Starts zeroed. A caller that does not want the cause passes NULL, which everything here accepts. So does
 * any function that only hands its `failure` on; one that reads `failure->failed` needs a real one.
 */
struct failure {
    bool failed;
    bool agreed; /* every rank holds this same failure, which happened on `rank` of MPI_COMM_WORLD */
    enum failure_kind kind;
    int rank;
    char cause[FAILURE_CAUSE_BYTES];
};

/* Records a cause, unless there is an earlier one. */
void failure_record_as(struct failure *failure, enum failure_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define failure_record(failure, ...) failure_record_as(failure, FAILURE_OTHER, __VA_ARGS__)
#define failure_record_no_memory(failure, ...) \
    failure_record_as(failure, FAILURE_NO_MEMORY, "out of memory for " __VA_ARGS__)

/* The same, with the kind that the errno value `error` implies, and its words after a colon. */
void failure_record_errno(struct failure *failure, int error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Records the kind and the words of `cause`, if that has failed. Returns whether it has not. */
bool failure_pass_on(struct failure *failure, const struct failure *cause);

/* Expressions that record and are false, for `return FAILURE(failure, "...")`. */
#define FAILURE(...) (failure_record(__VA_ARGS__), false)
#define FAILURE_AS(...) (failure_record_as(__VA_ARGS__), false)
#define FAILURE_ERRNO(...) (failure_record_errno(__VA_ARGS__), false)
#define OUT_OF_MEMORY(...) (failure_record_no_memory(__VA_ARGS__), false)

static inline bool failure_is(const struct failure *failure, enum failure_kind kind)
{
    return failure && failure->failed && failure->kind == kind;
}

/* A zeroed array for free(), not NULL even when empty; or NULL, with the cause recorded. */
void *failure_calloc(struct failure *failure, size_t count, size_t item_bytes);

#endif
