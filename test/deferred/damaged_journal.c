/* A damaged journal fails its own dataset alone, and only until it is mended. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <fcntl.h>
#include <glob.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* Flips a bit in the last word of this rank's index. */
static void flip_in_index(const struct grid *grid)
{
    char pattern[160];
    glob_t found;
    unsigned char byte;

    snprintf(pattern, sizeof pattern, "%s.h5sluice/*/%d.index", grid->path, grid->rank);
    EXPECT(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    int fd = open(found.gl_pathv[0], O_RDWR);
    off_t offset = lseek(fd, -1, SEEK_END);
    EXPECT(pread(fd, &byte, 1, offset) == 1);
    byte ^= 1;
    EXPECT(pwrite(fd, &byte, 1, offset) == 1 && close(fd) == 0);
    globfree(&found);
}

/* What the first flush commits must not come back, although it stays in the journals. */
static void failed_dataset_stays_pending(const char *name)
{
    struct grid good = grid_create(name, MPI_COMM_WORLD, shape);
    struct grid bad = grid_create_in(good.file, "damaged", good.comm, shape);
    herr_t result;
    int value;

    grid_write_shared(&good, grid_whole(&good), COLUMNS, 1);
    grid_write_shared(&bad, grid_whole(&bad), COLUMNS, 2);
    if (good.rank == 1)
        flip_in_index(&bad);
    MPI_Barrier(good.comm);

    hid_t space = grid_select(&bad, (struct box){{0, 0}, {1, 1}});
    QUIETLY(result = grid_try(&bad, H5Dread(bad.dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, &value)))
    EXPECT(result < 0 && strstr(bad.errors, "damaged"));
    QUIETLY(result = grid_try(&bad, H5Fflush(good.file, H5F_SCOPE_LOCAL)))
    EXPECT(result < 0 && strstr(bad.errors, "index is damaged"));
    if (good.rank == 1)
        flip_in_index(&bad);
    MPI_Barrier(good.comm);

    hsize_t chunks;
    EXPECT(H5Dget_num_chunks(good.dataset, space, &chunks) >= 0 && chunks == 9);
    MPI_Barrier(good.comm);
    grid_write_shared(&good, (struct box){{1, 1}, {5, 40}}, ROWS, 3);
    MPI_Barrier(good.comm);
    grid_expect(&good, H5P_DEFAULT);
    grid_expect(&bad, H5P_DEFAULT);
    H5Sclose(space);
    MUST(H5Dclose(bad.dataset));
    grid_leave(&bad);
    grid_close(&good);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(failed_dataset_stays_pending),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
