/* A program that has called H5Epause_stack(), which HDF5 has from 1.14.5. */
#include "scenarios.h"

#if H5_VERSION_GE(1, 14, 5)
/* Only the error stack tells an absent chunk from a failure. The program's pauses nest, and must remain. */
static void paused_error_stack(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {8, 16}});
    hbool_t paused;

    MUST(H5Epause_stack(H5E_DEFAULT));
    MUST(H5Epause_stack(H5E_DEFAULT));
    for (unsigned version = 1; version <= 2; version++) {
        grid_close_file(&grid);
        grid_open(&grid);
        grid_resize(&grid, 10 + 20 * version);
        grid_write_shared(&grid, (struct box){{20 * version, 1}, {5, 30}}, COLUMNS, version);
        grid_expect(&grid, grid.transfer);
        grid_expect(&grid, H5P_DEFAULT);
    }
    grid_resize(&grid, 42);
    QUIETLY(EXPECT(H5Dset_extent(grid.dataset, (hsize_t[]){42, 49}) < 0));
    EXPECT(H5Eget_num(H5E_DEFAULT) == 0);
    grid_close(&grid);

    for (int left = 2; left > 0; left--)
        MUST(H5Eresume_stack(H5E_DEFAULT));
    EXPECT(H5Eis_paused(H5E_DEFAULT, &paused) >= 0 && !paused);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {SCENARIO(paused_error_stack)};
    return scenarios_main(argc, argv, scenarios, COUNT_OF(scenarios));
}
#endif
