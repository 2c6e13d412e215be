/* Watches how much HDF5's own deflate filter is given while a dataset grows. */
#include "scenarios.h"

#include <dlfcn.h>
#include <zlib.h>

static unsigned long deflated_bytes;

int compress2(Bytef *dest, uLongf *destLen, const Bytef *source, uLong sourceLen, int level)
{
    __typeof__(compress2) *next = dlsym(RTLD_NEXT, "compress2");

    deflated_bytes += sourceLen;
    return next(dest, destLen, source, sourceLen, level);
}

/* Without this, a hook that HDF5 never reaches would pass for one that is given nothing. */
static void expect_the_hook_to_see_hdf5(struct grid_shape shape)
{
    char path[32];

    snprintf(path, sizeof path, "serial_%d.h5", rank_in(MPI_COMM_WORLD));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    struct grid grid = grid_create_in(file, "serial", MPI_COMM_SELF, shape);

    deflated_bytes = 0;
    MUST(H5Dwrite(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, grid.model));
    grid_close_file(&grid);
    EXPECT(deflated_bytes == shape.extent[ROWS] * shape.extent[COLUMNS] * sizeof(int));
    H5Pclose(grid.transfer);
    free(grid.model);
}

/* The last chunks are never written, so whatever HDF5 has filled them with is read back. */
static void a_row_at_a_time(const char *name)
{
    expect_the_hook_to_see_hdf5((struct grid_shape){{8, 48}, {8, 16}});
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, 48}, {8, 16}});

    for (hsize_t row = 0; row < 20; row++) {
        deflated_bytes = 0;
        grid_resize(&grid, row + 1);
        EXPECT(row % 8 == 0 || deflated_bytes <= 1);
        grid_write_shared(&grid, (struct box){{row, 0}, {1, 30}}, COLUMNS, 1);
    }
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(a_row_at_a_time)};

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
