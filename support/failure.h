/* Why an operation failed on this rank, in words for the user. */
#ifndef SUPPORT_FAILURE_H
#define SUPPORT_FAILURE_H

#include <stdbool.h>
#include <stddef.h>

enum { FAILURE_CAUSE_BYTES = 400 };

/* Every cause that less use of memory might cure says this. */
#define OUT_OF_MEMORY "out of memory"

/* Starts zeroed. */
struct failure {
    bool failed;
    bool agreed; /* every rank holds this same failure, which happened on `rank` of MPI_COMM_WORLD */
    int rank;
    char cause[FAILURE_CAUSE_BYTES];
};

/* Records a cause, unless there is an earlier one. */
void failure_record(struct failure *failure, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* failure_record() as an expression that is false, for `return FAILURE(failure, "...")`. */
#define FAILURE(...) (failure_record(__VA_ARGS__), false)

bool failure_is_lack_of_memory(const struct failure *failure);

/* A zeroed array for free(), not NULL even when empty; or NULL, with the cause recorded. */
void *failure_calloc(struct failure *failure, size_t count, size_t item_bytes);

#endif
