/* Failures that need no injected fault. The last rank is the one at fault. */
#include "failing.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static struct grid begin(const char *name)
{
    return with_old_values(grid_create(name, MPI_COMM_WORLD, FAILING_SHAPE));
}

static bool at_fault(const struct grid *grid)
{
    return grid->rank == grid->ranks - 1;
}

static void expect_failure(struct grid *grid, herr_t result, const char *cause)
{
    EXPECT(failed_everywhere(grid, result, cause));
    expect_usable_and_close(grid);
}

static void write_with(const char *name, hid_t type, hid_t memory_space, hid_t file_space, bool has_buffer,
                       const char *cause)
{
    struct grid grid = begin(name);
    const void *buffer = has_buffer ? grid.model : NULL;

    expect_failure(&grid,
                   at_fault(&grid) ? grid_try(&grid, H5Dwrite(grid.dataset, type, memory_space, file_space,
                                                              grid.transfer, buffer))
                                   : write_my_part(&grid, 2),
                   cause);
}

static void no_buffer(const char *name)
{
    write_with(name, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, false, "buffer");
}

static void not_a_type(const char *name)
{
    write_with(name, H5I_INVALID_HID, H5S_ALL, H5S_ALL, true, "type");
}

static void no_conversion(const char *name)
{
    write_with(name, H5T_C_S1, H5S_ALL, H5S_ALL, true, "conver");
}

static void not_a_space(const char *name)
{
    write_with(name, H5T_NATIVE_INT, H5S_ALL, H5T_NATIVE_INT, true, "space");
}

static void counts_differ(const char *name)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){7}, NULL));

    write_with(name, H5T_NATIVE_INT, space, H5S_ALL, true, "elements");
    H5Sclose(space);
}

static void beyond_the_extent(const char *name)
{
    struct grid grid = begin(name);

    expect_failure(&grid,
                   at_fault(&grid) ? grid_write(&grid, (struct box){{19, 0}, {2, 4}}, 2)
                                   : write_my_part(&grid, 2),
                   "outside");
}

/* A dataspace from before a shrink: the selection fits it, but not the dataset. */
static void stale_dataspace(const char *name)
{
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){40, 48}, NULL));
    hid_t memory_space = MUST(H5Screate_simple(1, (hsize_t[]){4}, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){30, 0}, NULL, (hsize_t[]){1, 4}, NULL));
    write_with(name, H5T_NATIVE_INT, memory_space, space, true, "extent");
    H5Sclose(space);
    H5Sclose(memory_space);
}

static void wrong_dimensions(const char *name)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){7}, NULL));

    write_with(name, H5T_NATIVE_INT, space, space, true, "dimension");
    H5Sclose(space);
}

static void different_datasets(const char *name)
{
    struct grid grid = begin(name);
    struct grid other = with_old_values(grid_create_in(grid.file, "the_other", grid.comm, FAILING_SHAPE));
    struct grid *mine = at_fault(&grid) ? &other : &grid;

    EXPECT(failed_everywhere(mine, write_my_part(mine, 2), "different datasets"));
    grid_expect(&other, H5P_DEFAULT);
    MUST(H5Dclose(other.dataset));
    grid_leave(&other);
    expect_usable_and_close(&grid);
}

static void set_trailer(hid_t creation)
{
    MUST(H5Pset_shuffle(creation));
    own_filters_add(creation, FILTER_TRAILER, 1);
}

static void failing_filter(const char *name)
{
    struct grid_shape shape = FAILING_SHAPE;

    shape.set_pipeline = set_trailer;
    struct grid grid = with_old_values(grid_create(name, MPI_COMM_WORLD, shape));
    own_filters_broken = at_fault(&grid);
    herr_t result = write_my_part(&grid, 2);
    own_filters_broken = false;
    expect_failure(&grid, result, "filter");
}

static void set_bloating(hid_t creation)
{
    own_filters_add(creation, FILTER_BLOATING, sizeof(int[2][8]));
}

/* In the newer indexes a 64-byte chunk has 16 bits for its stored size. */
static void stored_size_overflows_the_index(const char *name)
{
    own_filters_bloated_bytes = 65535;
    hid_t file = create_file_in_format("overflow.h5", MPI_COMM_WORLD, H5F_LIBVER_V110);
    struct grid grid = with_old_values(grid_create_in(
        file, name, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {2, 8}, true, set_bloating}));

    own_filters_bloated_bytes += at_fault(&grid);
    herr_t result = write_my_part(&grid, 2);
    own_filters_bloated_bytes = 65535;
    expect_failure(&grid, result, "chunk");
}

/* A write that needs the old chunk fails; one that replaces it mends the dataset. */
static void corrupt_old_chunk(const char *name)
{
    struct grid grid = begin(name);
    const struct box chunk = {{0, 16}, {8, 16}};
    haddr_t address;
    hsize_t bytes;
    unsigned mask;

    MUST(H5Dget_chunk_info_by_coord(grid.dataset, chunk.start, &mask, &address, &bytes));
    grid_close_file(&grid);
    if (grid.rank == 0) {
        FILE *file = fopen(grid.path, "r+b");

        EXPECT(file && fseek(file, (long)(address + bytes / 2), SEEK_SET) == 0);
        EXPECT(fputs("damage", file) >= 0 && fclose(file) == 0);
    }
    MPI_Barrier(grid.comm);
    grid_open(&grid);
    EXPECT(failed_everywhere(&grid, write_my_part(&grid, 2), "chunk"));
    grid_write_shared(&grid, chunk, COLUMNS, 3);
    expect_usable_and_close(&grid);
}

/* Version 3 is noisier than version 1, so its chunks need more space. */
static void file_size_limit(const char *name)
{
    struct grid grid = begin(name);
    struct rlimit old;
    struct stat status;

    EXPECT(stat(grid.path, &status) == 0 && getrlimit(RLIMIT_FSIZE, &old) == 0);
    signal(SIGXFSZ, SIG_IGN);
    if (at_fault(&grid))
        EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){status.st_size, old.rlim_max}) == 0);
    herr_t result = write_my_part(&grid, 3);
    EXPECT(setrlimit(RLIMIT_FSIZE, &old) == 0);
    expect_failure(&grid, result, "limit");
}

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
        SCENARIO(no_buffer),
        SCENARIO(not_a_type),
        SCENARIO(no_conversion),
        SCENARIO(not_a_space),
        SCENARIO(counts_differ),
        SCENARIO(beyond_the_extent),
        SCENARIO(stale_dataspace),
        SCENARIO(wrong_dimensions),
        SCENARIO(different_datasets),
        SCENARIO(failing_filter),
        SCENARIO(stored_size_overflows_the_index),
        SCENARIO(corrupt_old_chunk),
        SCENARIO(file_size_limit),
        SCENARIO(independent),
        SCENARIO(read_only),
        SCENARIO(variable_length),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
