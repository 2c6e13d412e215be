/* Datasets deleted while open take writes and give back their space. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <sys/stat.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* As in h5py, where a variable holds the old checkpoint until the new one is assigned to it. */
static void replaced_again_and_again(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    hsize_t file_bytes[12];

    for (size_t i = 0; i < COUNT_OF(file_bytes); i++) {
        struct grid old = grid;
        MUST(H5Ldelete(grid.file, name, H5P_DEFAULT));
        grid = grid_create_in(grid.file, name, grid.comm, shape);
        grid_write_shared(&old, (struct box){{0, 0}, {3, 40}}, COLUMNS, 2);
        MUST(H5Dclose(old.dataset));
        grid_leave(&old);
        grid_write_shared(&grid, (struct box){{4, 0}, {16, 48}}, COLUMNS, 3);
        MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
        struct stat status;
        EXPECT(stat(grid.path, &status) == 0);
        file_bytes[i] = (hsize_t)status.st_size;
    }
    EXPECT(file_bytes[11] < file_bytes[3] + file_bytes[3] / 2);
    grid_close(&grid);
}

/* A flush frees the group, which takes away the last link to its open member. */
static void member_outlives_its_deleted_group(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    hid_t group = MUST(H5Gcreate2(grid.file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Lmove(grid.file, name, group, name, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Ldelete(grid.file, "group", H5P_DEFAULT));
    MUST(H5Gclose(group));
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    use_and_replace_deleted(&grid, shape);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(replaced_again_and_again),
        SCENARIO(member_outlives_its_deleted_group),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
