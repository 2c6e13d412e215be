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

/* HDF5 cannot copy a list that has such a transform. */
static void transform_with_exponent(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 60}, {8, 16}});
    H5FD_mpio_xfer_t mode;
    int values[20 * 60];

    MUST(H5Pset_data_transform(grid.transfer, "x+1e2"));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MUST(H5Dread(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, values));
    for (int i = 0; i < 20 * 60; i++) {
        grid.model[i] += 100;
        EXPECT(values[i] == grid.model[i] + 100);
    }
    EXPECT(H5Pget_dxpl_mpio(grid.transfer, &mode) >= 0 && mode == H5FD_MPIO_COLLECTIVE);
    grid_close(&grid);
}

/*
 * N-bit has five parameters for each field, and H5Pget_filter gives out only 256. Some fields are so narrow
 * that the earliest file format does not take them.
 */
static void wide_compound_in_nbit(const char *name)
{
    enum { FIELDS = 70, RECORDS = 12 };
    const int rank = rank_in(MPI_COMM_WORLD), ranks = size_of(MPI_COMM_WORLD);
    hid_t stored = MUST(H5Tcreate(H5T_COMPOUND, sizeof(int[FIELDS]))), record = MUST(H5Tcopy(stored));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE)), transfer = collective_transfer();
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){RECORDS}, NULL));
    int values[RECORDS][FIELDS], read_back[RECORDS][FIELDS];

    for (int i = 0; i < FIELDS; i++) {
        const char field[] = {(char)('0' + i), '\0'};
        hid_t narrow = MUST(H5Tcopy(H5T_NATIVE_INT));

        MUST(H5Tset_precision(narrow, 12 + i % 13));
        MUST(H5Tinsert(stored, field, i * sizeof(int), narrow));
        MUST(H5Tinsert(record, field, i * sizeof(int), H5T_NATIVE_INT));
        H5Tclose(narrow);
        for (int row = 0; row < RECORDS; row++)
            values[row][i] = row * FIELDS - 9 * i;
    }
    MUST(H5Pset_chunk(creation, 1, (hsize_t[]){5}));
    MUST(H5Pset_nbit(creation));
    hid_t file = create_file_in_format("wide.h5", MPI_COMM_WORLD, H5F_LIBVER_V18);
    hid_t dataset = MUST(H5Dcreate2(file, name, stored, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){rank}, (hsize_t[]){ranks},
                             (hsize_t[]){(RECORDS - rank + ranks - 1) / ranks}, NULL));
    MUST(H5Dwrite(dataset, record, space, space, transfer, values));
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));

    /* A file that is open for reading is HDF5's alone. */
    file = open_file("wide.h5", H5F_ACC_RDONLY, MPI_COMM_WORLD);
    dataset = MUST(H5Dopen2(file, name, H5P_DEFAULT));
    MUST(H5Dread(dataset, record, H5S_ALL, H5S_ALL, H5P_DEFAULT, read_back));
    EXPECT(memcmp(values, read_back, sizeof values) == 0);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    H5Sclose(space);
    H5Pclose(transfer);
    H5Pclose(creation);
    H5Tclose(record);
    H5Tclose(stored);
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
        SCENARIO(transform_with_exponent),
        SCENARIO(wide_compound_in_nbit),
        SCENARIO(incompressible),
        SCENARIO(unfiltered_edges),
        SCENARIO(many_small_chunks),
        SCENARIO(chunk_larger_than_buffer),
        SCENARIO(deferred_growth_past_unfiltered_edges),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
