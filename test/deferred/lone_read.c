/* One rank reads what it wrote, without the others. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* netCDF-4 opens its files this way. */
static void lone_read_under_collective_metadata(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    const struct box box = {{3, 5}, {2, 20}};
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS));

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close_file(&grid);
    MUST(H5Pset_fapl_mpio(access, grid.comm, MPI_INFO_NULL));
    MUST(H5Pset_all_coll_metadata_ops(access, true));
    grid.file = MUST(H5Fopen(grid.path, H5F_ACC_RDWR, access));
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    grid_note(&grid, box, 2);
    if (grid.rank == grid.ranks - 1) {
        MUST(grid_write(&grid, box, 2));
        grid_expect(&grid, H5P_DEFAULT);
    }
    H5Pclose(access);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(lone_read_under_collective_metadata),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
