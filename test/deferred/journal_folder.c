/* The journals' folder when its usual name is too long or taken. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <limits.h>
#include <sys/stat.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

static void name_of_the_greatest_length(const char *name)
{
    char path[NAME_MAX + 1] = "";
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    memset(path, 'n', NAME_MAX);
    grid_close_file(&grid);
    if (grid.rank == 0)
        EXPECT(link(grid.path, path) == 0);
    MPI_Barrier(grid.comm);
    grid.file = open_file(path, H5F_ACC_RDWR, grid.comm);
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    EXPECT(exists(path + strlen(".h5sluice"), ".h5sluice"));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_close(&grid);
}

/* The test makes the name of the journals' folder a symbolic link. */
static void displaced(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_close(&grid);
}

static void without_a_folder(const char *name)
{
    herr_t result;

    setenv("TMPDIR", "missing", true);
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    QUIETLY(result = grid_write(&grid, (struct box){{0, 0}, {1, 1}}, 1))
    EXPECT(result < 0 && strstr(grid.errors, "TMPDIR"));
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void directory_renamed_while_open(const char *name)
{
    if (rank_in(MPI_COMM_WORLD) == 0)
        EXPECT(mkdir("before", 0700) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(chdir("before") == 0);
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {8, 16}});

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    EXPECT(chdir("..") == 0);
    if (grid.rank == 0)
        EXPECT(rename("before", "after") == 0);
    grid_expect(&grid, grid.transfer);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    grid_write_shared(&grid, (struct box){{1, 1}, {9, 30}}, COLUMNS, 2);
    snprintf(grid.path, sizeof grid.path, "after/%s.h5", name);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(name_of_the_greatest_length),
        SCENARIO(displaced),
        SCENARIO(without_a_folder),
        SCENARIO(directory_renamed_while_open),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
