/* What the programs that make calls fail share. */
#ifndef TEST_HARNESS_PROGRAMS_FAILING_H
#define TEST_HARNESS_PROGRAMS_FAILING_H

#include "scenarios.h"

static inline int count_ranks(const struct grid *grid, bool condition)
{
    int count = condition;

    MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, grid->comm);
    return count;
}

/*
 * Collective. The call behind `result` and grid->errors must have failed on all ranks or on none. A failure
 * must have `cause` on every rank's stack, and is printed so that the test can look for its one error line.
 */
static inline bool failed_everywhere(const struct grid *grid, herr_t result, const char *cause)
{
    int failures = count_ranks(grid, result < 0);

    EXPECT(failures == 0 || failures == grid->ranks);
    if (failures > 0 && !strstr(grid->errors, cause)) {
        fprintf(stderr, "\"%s\" is not on the error stack:\n%s", cause, grid->errors);
        quick_exit(1);
    }
    if (failures > 0 && grid->rank == 0)
        printf("failed in %s\n", grid->path);
    return failures > 0;
}

/* Chunks that are shared, partly overwritten and at the edge, so that a write goes through every step. */
#define FAILING_SHAPE ((struct grid_shape){{20, 48}, {8, 16}})
#define FAILING_BOX ((struct box){{2, 3}, {17, 43}})

static inline struct grid with_old_values(struct grid grid)
{
    MUST(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    return grid;
}

static inline herr_t write_my_part(struct grid *grid, unsigned version)
{
    return grid_write(grid, box_part(FAILING_BOX, COLUMNS, grid->rank, grid->ranks), version);
}

/* The dataset holds what the model says, and takes another write. */
static inline void expect_usable_and_close(struct grid *grid)
{
    grid_expect(grid, H5P_DEFAULT);
    MPI_Barrier(grid->comm);
    grid_write_shared(grid, (struct box){{4, 0}, {2, 10}}, COLUMNS, 5);
    grid_close(grid);
}

#endif
