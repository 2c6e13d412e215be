/* Collective writes that parallel HDF5 alone refuses, corrupts or crawls through. */
#include "scenarios.h"

static void transformed(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 60}, {8, 16}});

    MUST(H5Pset_data_transform(grid.transfer, "3*x-7"));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    for (int i = 0; i < 20 * 60; i++)
        grid.model[i] = 3 * grid.model[i] - 7;
    grid_close(&grid);
}

static void set_szip(hid_t creation)
{
    MUST(H5Pset_szip(creation, H5_SZIP_NN_OPTION_MASK, 8));
}

/* Szip is optional, and declines the noise in the upper half. */
static void incompressible(const char *name)
{
    struct grid grid =
        grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{32, 64}, {16, 32}, .set_pipeline = set_szip});
    hid_t space = grid_select(&grid, box_part(grid_whole(&grid), COLUMNS, grid.rank, grid.ranks));
    int stored[16 * 32];
    uint32_t mask;

    grid_note(&grid, grid_whole(&grid), 1);
    for (int i = 0; i < 16 * 64; i++)
        grid.model[i] = (int)scramble(i + 1);
    MUST(H5Dwrite(grid.dataset, H5T_NATIVE_INT, space, space, grid.transfer, grid.model));
    EXPECT(read_chunk(grid.dataset, (hsize_t[]){0, 32}, &mask, stored, sizeof stored) >= 0 && mask == 1);
    EXPECT(read_chunk(grid.dataset, (hsize_t[]){16, 32}, &mask, stored, sizeof stored) >= 0 && mask == 0);
    grid_expect(&grid, grid.transfer);
    H5Sclose(space);
    grid_close(&grid);
}

static void set_unfiltered_edges(hid_t creation)
{
    MUST(H5Pset_deflate(creation, 1));
    MUST(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
}

static void unfiltered_edges(const char *name)
{
    struct grid_shape shape = {{20, 48}, {8, 16}, .set_pipeline = set_unfiltered_edges};
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    int stored[8 * 16];
    uint32_t mask;

    /* Left to itself, parallel HDF5 1.10.8 fills edge chunks with filtered bytes here and when it grows. */
    grid_close_file(&grid);
    grid_open(&grid);
    grid_write_shared(&grid, (struct box){{15, 3}, {3, 40}}, COLUMNS, 3);
    grid_expect(&grid, grid.transfer);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MUST(read_chunk(grid.dataset, (hsize_t[]){16, 16}, &mask, stored, sizeof stored));
    EXPECT(mask == 0 && stored[16 + 2] == grid_value(1, 17, 18) && stored[8 * 16 - 1] == 0);

    grid_resize(&grid, 43);
    grid_write_shared(&grid, (struct box){{18, 5}, {23, 30}}, COLUMNS, 2);
    grid_expect(&grid, grid.transfer);
    grid_close(&grid);
}

static void set_quick_deflate(hid_t creation)
{
    MUST(H5Pset_deflate(creation, 1));
}

/* More extents than one call of writev takes, and enough for HDF5 to evict metadata in the commit. */
static void many_small_chunks(const char *name)
{
    struct grid_shape shape = {{1024, 1024}, {1, 8}, .set_pipeline = set_quick_deflate};
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

static void chunk_larger_than_buffer(const char *name)
{
    struct grid_shape shape = {{1024, 2048}, {1024, 2048}, .set_pipeline = set_quick_deflate};
    struct grid grid = grid_create_with("H5SLUICE_BUFFER", "1M", name, shape);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

/* Alone, HDF5 has no index until a chunk is stored, and then cannot grow past unfiltered edges. */
static void deferred_growth_past_unfiltered_edges(const char *name)
{
    struct grid_shape shape = {{5, 48}, {8, 16}, .set_pipeline = set_unfiltered_edges};
    struct grid grid = grid_create_with("H5SLUICE_DEFER", "1", name, shape);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_resize(&grid, 12);
    grid_write_shared(&grid, (struct box){{5, 0}, {7, 48}}, COLUMNS, 2);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(transformed),
        SCENARIO(incompressible),
        SCENARIO(unfiltered_edges),
        SCENARIO(many_small_chunks),
        SCENARIO(chunk_larger_than_buffer),
        SCENARIO(deferred_growth_past_unfiltered_edges),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
