/* A program that is a table of scenarios, so that one job can run many. Each names its files after itself. */
#ifndef TEST_HARNESS_PROGRAMS_SCENARIOS_H
#define TEST_HARNESS_PROGRAMS_SCENARIOS_H

#include "grid.h"
#include "own_filters.h"

#include <unistd.h>

/* Laid out by hand, since clang-format takes the braces for a block. */
/* clang-format off */
#define SCENARIO(function) {#function, function}
/* clang-format on */

struct scenario {
    const char *name;
    void (*play)(const char *name);
};

static inline bool is_among(const char *name, int argc, char **argv)
{
    for (int word = 1; word < argc; word++)
        if (strcmp(argv[word], name) == 0)
            return true;
    return false;
}

/* Plays the scenarios that the arguments name, or else the whole table. */
static inline int scenarios_main(int argc, char **argv, const struct scenario *table, size_t count)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD);

    own_filters_register();
    for (size_t i = 0; i < count; i++) {
        if (argc > 1 && !is_among(table[i].name, argc, argv))
            continue;
        if (rank == 0) {
            printf("playing %s\n", table[i].name);
            fflush(stdout);
        }
        table[i].play(table[i].name);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}

/* h5sluice reads its settings whenever a file is opened, so this grid alone has the setting. */
static inline struct grid grid_create_with(const char *variable, const char *value, const char *name,
                                           struct grid_shape shape)
{
    setenv(variable, value, true);
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    unsetenv(variable);
    return grid;
}

/* A dataset that was deleted while open takes a write, and leaves nothing to a new one of its name. */
static inline void use_and_replace_deleted(struct grid *grid, struct grid_shape shape)
{
    grid_write_shared(grid, (struct box){{0, 0}, {3, 40}}, COLUMNS, 2);
    MPI_Barrier(grid->comm);
    grid_expect(grid, H5P_DEFAULT);
    MUST(H5Dclose(grid->dataset));
    struct grid newcomer = grid_create_in(grid->file, grid->name, grid->comm, shape);
    grid_leave(grid);
    grid_expect(&newcomer, H5P_DEFAULT);
    grid_close(&newcomer);
}

static inline bool exists(const char *path, const char *suffix)
{
    char whole[256];

    snprintf(whole, sizeof whole, "%s%s", path, suffix);
    return access(whole, F_OK) == 0;
}

static inline uint64_t bytes_read_so_far(void)
{
    FILE *counters = fopen("/proc/self/io", "r");
    unsigned long long bytes;

    EXPECT(counters && fscanf(counters, "rchar: %llu", &bytes) == 1);
    fclose(counters);
    return bytes;
}

/* Runs a failing call without HDF5's printing of the error stack. */
#define QUIETLY(statement) \
    H5E_BEGIN_TRY          \
    statement;             \
    H5E_END_TRY

#endif
