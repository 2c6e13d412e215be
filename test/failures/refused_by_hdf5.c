/* Writes that parallel HDF5 refuses are forwarded, and fail with its own errors. */
#include "last_rank_at_fault.h"

/* Without H5SLUICE_DEFER. */
static void independent(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_INDEPENDENT));
    for (int tries = 0; tries < 2; tries++)
        EXPECT((write_my_part(&grid, 2) >= 0) == (grid.ranks == 1));
    if (grid.ranks == 1)
        grid_note(&grid, FAILING_BOX, 2);
    MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_COLLECTIVE));
    expect_usable_and_close(&grid);
}

static void read_only(const char *name)
{
    struct grid grid = begin(name);

    grid_close_file(&grid);
    grid.file = open_file(grid.path, H5F_ACC_RDONLY, grid.comm);
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    EXPECT(write_my_part(&grid, 2) < 0 && strstr(grid.errors, "no write intent"));
    grid_close(&grid);
}

/* Parallel HDF5 refuses these itself. */
static void variable_length(const char *name)
{
    struct grid grid = begin(name);
    hid_t type = MUST(H5Tvlen_create(H5T_NATIVE_INT)),
          space = MUST(H5Screate_simple(1, (hsize_t[]){4}, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    const hvl_t lists[4] = {0};

    MUST(H5Pset_chunk(creation, 1, (hsize_t[]){2}));
    MUST(H5Pset_deflate(creation, 1));
    hid_t dataset = MUST(H5Dcreate2(grid.file, "lists", type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    EXPECT(grid_try(&grid, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, grid.transfer, lists)) < 0);
    EXPECT(strstr(grid.errors, "VL"));
    MUST(H5Dclose(dataset));
    H5Pclose(creation);
    H5Sclose(space);
    H5Tclose(type);
    expect_usable_and_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(independent),
        SCENARIO(read_only),
        SCENARIO(variable_length),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
