/* For failures that need no injected fault, and that one rank causes. */
#ifndef TEST_FAILURES_LAST_RANK_AT_FAULT_H
#define TEST_FAILURES_LAST_RANK_AT_FAULT_H

#include "failing.h"

static inline struct grid begin(const char *name)
{
    return with_old_values(grid_create(name, MPI_COMM_WORLD, FAILING_SHAPE));
}

static inline bool at_fault(const struct grid *grid)
{
    return grid->rank == grid->ranks - 1;
}

static inline void expect_failure(struct grid *grid, herr_t result, const char *cause)
{
    EXPECT(failed_everywhere(grid, result, cause));
    expect_usable_and_close(grid);
}

#endif
