/* Collective writes of the common shapes, at any number of ranks. */
#include "scenarios.h"

/* A band of three chunks for each rank. */
static struct grid create_bands(const char *name)
{
    return grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{8 * size_of(MPI_COMM_WORLD), 48}, {8, 16}});
}

static void whole(const char *name)
{
    struct grid grid = create_bands(name);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

static void shared(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{24, 49}, {8, 49}});

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 2);
    grid_close(&grid);
}

static void partial(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{24, 48}, {8, 16}});

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_write_shared(&grid, (struct box){{3, 5}, {18, 40}}, COLUMNS, 2);
    grid_expect(&grid, grid.transfer);
    grid_close(&grid);
}

static void edge(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{19, 37}, {8, 16}});

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_resize(&grid, 24);
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void appended(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, 50}, {4, 20}});

    for (hsize_t row = 0; row < 6; row++) {
        grid_resize(&grid, row + 1);
        grid_write_shared(&grid, (struct box){{row, 0}, {1, 50}}, COLUMNS, row + 1);
    }
    grid_close(&grid);
}

static void appended_after_reopening(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, 50}, {8, 20}});

    for (hsize_t row = 0; row < 9; row += 3) {
        grid_close_file(&grid);
        grid_open(&grid);
        grid_resize(&grid, row + 3);
        grid_write_shared(&grid, (struct box){{row, 0}, {3, 50}}, COLUMNS, row + 1);
    }
    grid_close(&grid);
}

static void one_writer(const char *name)
{
    struct grid grid = create_bands(name);

    MUST(grid_write(&grid, grid.rank == grid.ranks - 1 ? grid_whole(&grid) : (struct box){0}, 1));
    grid_note(&grid, grid_whole(&grid), 1);
    MUST(grid_write(&grid, (struct box){0}, 2));
    grid_close(&grid);
}

static void highest_rank_wins(const char *name)
{
    struct grid grid = create_bands(name);

    for (int rank = 0; rank < grid.ranks; rank++) {
        struct box box = {{0, 3 * rank}, {grid.extent[ROWS], 20}};

        if (rank == grid.rank)
            MUST(grid_write(&grid, box, rank + 1));
        grid_note(&grid, box, rank + 1);
    }
    grid_close(&grid);
}

static void several_files(const char *name)
{
    struct grid first = create_bands(name), second = create_bands("second_file");
    char own_name[32];
    MPI_Comm half;

    MPI_Comm_split(MPI_COMM_WORLD, first.rank % 2, 0, &half);
    snprintf(own_name, sizeof own_name, "half_%d", first.rank % 2);
    struct grid own = grid_create(own_name, half, (struct grid_shape){{16, 30}, {8, 16}});
    for (unsigned version = 1; version <= 2; version++) {
        grid_write_shared(&first, grid_whole(&first), COLUMNS, version);
        grid_write_shared(&own, grid_whole(&own), COLUMNS, version + 2 + first.rank % 2);
        grid_write_shared(&second, grid_whole(&second), ROWS, version + 5);
    }
    grid_close(&first);
    grid_write_shared(&second, (struct box){{1, 1}, {5, 40}}, COLUMNS, 9);
    grid_close(&own);
    grid_close(&second);
    MPI_Comm_free(&half);
}

/* Serial HDF5 crashes on this write, so the differential test cannot draw it. */
static void points_in_32_dimensions(const char *name)
{
    /* HDF5 2.2.0's own H5Sselect_elements overruns its heap at 32. */
    enum { DIMENSIONS = H5_VERS_MAJOR < 2 ? 32 : 31, ELEMENTS = 3 * 4 * 5 };
    hsize_t extent[DIMENSIONS], chunk[DIMENSIONS], points[ELEMENTS][DIMENSIONS] = {0}, count = 0;
    int values[ELEMENTS], rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);

    for (int d = 0; d < DIMENSIONS; d++) {
        extent[d] = d == 0 ? 3 : d == 17 ? 4 : d == DIMENSIONS - 1 ? 5 : 1;
        chunk[d] = (extent[d] + 1) / 2;
    }
    for (int i = ELEMENTS - 1 - rank; i >= 0; i -= ranks, count++) {
        points[count][0] = i / 20;
        points[count][17] = i / 5 % 4;
        points[count][DIMENSIONS - 1] = i % 5;
        values[count] = grid_value(1, 0, i);
    }

    /* The grid lends its file and its model. */
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{1, ELEMENTS}, {1, 8}});
    hid_t creation = MUST(H5Dget_create_plist(grid.dataset)),
          memory = MUST(H5Screate_simple(1, &count, NULL));
    hid_t space = MUST(H5Screate_simple(DIMENSIONS, extent, NULL));
    MUST(H5Pset_chunk(creation, DIMENSIONS, chunk));
    MUST(H5Dclose(grid.dataset));
    MUST(H5Ldelete(grid.file, name, H5P_DEFAULT));
    grid.dataset =
        MUST(H5Dcreate2(grid.file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5Sselect_elements(space, H5S_SELECT_SET, count, points[0]));
    MUST(H5Dwrite(grid.dataset, H5T_NATIVE_INT, memory, space, grid.transfer, values));
    grid_note(&grid, grid_whole(&grid), 1);
    H5Sclose(space);
    H5Sclose(memory);
    H5Pclose(creation);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(whole),         SCENARIO(shared),
        SCENARIO(partial),       SCENARIO(edge),
        SCENARIO(appended),      SCENARIO(appended_after_reopening),
        SCENARIO(one_writer),    SCENARIO(highest_rank_wins),
        SCENARIO(several_files), SCENARIO(points_in_32_dimensions),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
