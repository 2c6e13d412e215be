/* Datasets whose LZ4 filter HDF5 comes to need in a process that never names it. */
#include "scenarios.h"

enum { FILTER_LZ4 = 32004 };

static void set_lz4(hid_t creation)
{
    MUST(H5Pset_filter(creation, FILTER_LZ4, H5Z_FLAG_MANDATORY, 0, NULL));
}

static const struct grid_shape SHAPE = {{32, 64}, {8, 16}, true, set_lz4};

/* H5close() forgets the filter. */
static void skeleton_filled_in_parallel(const char *name)
{
    hid_t file = MUST(H5Fcreate("skeleton.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, SHAPE);

    grid_close_file(&grid);
    MUST(H5close());
    grid.transfer = collective_transfer();
    grid_open(&grid);
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

static void read_through_a_virtual_dataset(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, SHAPE);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close_file(&grid);
    hid_t space = MUST(H5Screate_simple(2, SHAPE.extent, NULL)),
          creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    hid_t file = MUST(H5Fcreate("virtual.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Pset_virtual(creation, space, grid.path, name, space));
    MUST(H5Dcreate2(file, "view", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5close());

    grid.transfer = collective_transfer();
    grid.file = MUST(H5Fopen("virtual.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
    grid.dataset = MUST(H5Dopen2(grid.file, "view", H5P_DEFAULT));
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(skeleton_filled_in_parallel),
                                            SCENARIO(read_through_a_virtual_dataset)};
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
