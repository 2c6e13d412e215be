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

static void unlimited_selection(const char *name)
{
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){20, 48}, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, (hsize_t[]){2, 1},
                             (hsize_t[]){H5S_UNLIMITED, 1}, NULL));
    write_with(name, H5T_NATIVE_INT, space, space, true, "unlimited");
    H5Sclose(space);
}

static void wrong_dimensions(const char *name)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){7}, NULL));

    write_with(name, H5T_NATIVE_INT, space, space, true, "dimension");
    H5Sclose(space);
}

static void set_no_filters(hid_t creation)
{
    (void)creation;
}

static struct grid create_unfiltered(hid_t file, const char *name)
{
    struct grid_shape shape = FAILING_SHAPE;

    shape.set_pipeline = set_no_filters;
    return with_old_values(grid_create_in(file, name, MPI_COMM_WORLD, shape));
}

static void expect_unchanged_and_leave(struct grid *grid)
{
    grid_expect(grid, H5P_DEFAULT);
    MUST(H5Dclose(grid->dataset));
    grid_leave(grid);
}

static void write_different(struct grid *grid, struct grid *other)
{
    struct grid *mine = at_fault(grid) ? other : grid;

    EXPECT(failed_everywhere(mine, write_my_part(mine, 2), "different datasets"));
}

static void different_datasets(const char *name)
{
    struct grid grid = begin(name);
    struct grid other = with_old_values(grid_create_in(grid.file, "the_other", grid.comm, FAILING_SHAPE));

    write_different(&grid, &other);
    expect_unchanged_and_leave(&other);
    expect_usable_and_close(&grid);
}

static void routed_and_forwarded(const char *name)
{
    struct grid grid = begin(name);
    struct grid other = create_unfiltered(grid.file, "unfiltered");

    write_different(&grid, &other);
    write_different(&other, &grid);
    expect_unchanged_and_leave(&other);
    expect_usable_and_close(&grid);
}

/* The faulty rank writes a contiguous dataset, which it has written alone before. */
static void write_contiguous_instead(struct grid *grid)
{
    struct grid other = *grid;
    hid_t space = MUST(H5Screate_simple(2, grid->extent, NULL));

    other.dataset = MUST(
        H5Dcreate2(grid->file, "contiguous", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    other.transfer = H5P_DEFAULT;
    MUST(write_my_part(&other, 2));
    other.transfer = grid->transfer;
    write_different(grid, &other);
    MUST(H5Dclose(other.dataset));
    H5Sclose(space);
}

/* Nothing filtered is created while the file is open. */
static void mixed_after_reopening(const char *name)
{
    struct grid grid = begin(name);

    grid_close_file(&grid);
    grid_open(&grid);
    write_contiguous_instead(&grid);
    expect_usable_and_close(&grid);
}

static void mixed_after_copying(const char *name)
{
    struct grid grid = begin(name);

    grid_close_file(&grid);
    if (grid.rank == 0)
        EXPECT(rename(grid.path, "original.h5") == 0);
    MPI_Barrier(grid.comm);
    hid_t original = open_file("original.h5", H5F_ACC_RDONLY, grid.comm);
    grid.file = create_file(grid.path, grid.comm);
    MUST(H5Ocopy(original, name, grid.file, name, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Fclose(original));
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    write_contiguous_instead(&grid);
    expect_usable_and_close(&grid);
}

/* HDF5 allows this, so it is no mistake. */
static void different_forwarded_datasets(const char *name)
{
    struct grid grid = begin(name);
    struct grid both[] = {create_unfiltered(grid.file, "first"), create_unfiltered(grid.file, "second")};
    struct grid *mine = &both[at_fault(&grid)];

    MUST(H5Pset_dxpl_mpio_chunk_opt(mine->transfer, H5FD_MPIO_CHUNK_ONE_IO));
    MUST(write_my_part(mine, 2));
    for (int rank = 0; rank < grid.ranks; rank++)
        grid_note(&both[rank == grid.ranks - 1], box_part(FAILING_BOX, COLUMNS, rank, grid.ranks), 2);
    MPI_Barrier(grid.comm);
    expect_unchanged_and_leave(&both[0]);
    expect_unchanged_and_leave(&both[1]);
    grid_close(&grid);
}

/* The two datasets have the same address. */
static void different_files(const char *name)
{
    struct grid grid = begin(name), other = begin("in_another_file");

    write_different(&grid, &other);
    expect_usable_and_close(&grid);
    expect_usable_and_close(&other);
}

/* The rank at fault cannot tell which of the open files the others are writing, and blames the first. */
static void not_a_dataset(const char *name)
{
    struct grid first = begin(name), later = begin("opened_later");
    struct grid unfiltered = create_unfiltered(later.file, "beside_no_dataset");
    const hid_t datasets[] = {first.dataset, later.dataset, unfiltered.dataset};
    struct grid mine = first;

    for (size_t i = 0; i < COUNT_OF(datasets); i++) {
        mine.dataset = at_fault(&mine) ? mine.file : datasets[i];
        EXPECT(failed_everywhere(&mine, write_my_part(&mine, 2), "not that of an open dataset"));
    }
    mine.dataset = mine.file;
    EXPECT(write_my_part(&mine, 2) < 0 && !strstr(mine.errors, "h5sluice"));
    expect_unchanged_and_leave(&unfiltered);
    expect_usable_and_close(&first);
    expect_usable_and_close(&later);
}

#if H5_VERSION_GE(1, 14, 0)
static herr_t write_many(struct grid *grid, size_t count, hid_t first, hid_t second, bool with_types)
{
    static const int zeros[20 * 48];
    hid_t all[] = {H5S_ALL, H5S_ALL}, types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT};

    return grid_try(grid, H5Dwrite_multi(count, (hid_t[]){first, second}, with_types ? types : NULL, all, all,
                                         grid->transfer, (const void *[]){zeros, zeros}));
}

static void different_lists(const char *name)
{
    struct grid grid = begin(name);
    struct grid other = create_unfiltered(grid.file, "unfiltered_in_list");
    const hid_t routed = grid.dataset, forwarded = other.dataset;
    const bool wrong = at_fault(&grid);

    EXPECT(failed_everywhere(&grid, write_many(&grid, 2 - wrong, routed, forwarded, true), "different"));
    EXPECT(failed_everywhere(
        &grid, write_many(&grid, 2, wrong ? routed : forwarded, wrong ? forwarded : routed, true),
        "different"));
    EXPECT(failed_everywhere(&grid, write_many(&grid, 2, routed, forwarded, !wrong), "NULL"));
    EXPECT(failed_everywhere(&grid, write_many(&grid, 2, routed, H5I_INVALID_HID, true), "identifier"));
    expect_unchanged_and_leave(&other);
    expect_usable_and_close(&grid);
}
#endif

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

/* Lets the file grow by `bytes` on the rank at fault, and gives the limit as it was. */
static struct rlimit limit_growth(const struct grid *grid, off_t bytes)
{
    struct rlimit old;
    struct stat status;

    EXPECT(stat(grid->path, &status) == 0 && getrlimit(RLIMIT_FSIZE, &old) == 0);
    signal(SIGXFSZ, SIG_IGN);
    if (at_fault(grid))
        EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){status.st_size + bytes, old.rlim_max}) == 0);
    return old;
}

/* Version 3 is noisier than version 1, so its chunks need more space. */
static void file_size_limit(const char *name)
{
    struct grid grid = begin(name);
    const struct rlimit old = limit_growth(&grid, 0);
    herr_t result = write_my_part(&grid, 3);

    EXPECT(setrlimit(RLIMIT_FSIZE, &old) == 0);
    expect_failure(&grid, result, "limit");
}

/* With a checksum alone, the chunks that HDF5 fills take 768 KB at MANY_ROWS. */
enum { MANY_ROWS = 4000, ROOM_BYTES = 200000 };

static void set_late(hid_t creation)
{
    MUST(H5Pset_fletcher32(creation));
    MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_LATE));
}

/* Parallel HDF5 1.10.8 allocates early unasked, and its creation list does not tell. */
static void set_early(hid_t creation)
{
    MUST(H5Pset_fletcher32(creation));
    if (H5_VERSION_GE(1, 14, 0))
        MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
}

static void no_room_for_late_fill(const char *name)
{
    struct grid grid =
        grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{MANY_ROWS, 48}, {8, 16}, true, set_late});
    const struct rlimit old = limit_growth(&grid, ROOM_BYTES);
    herr_t result;

    QUIETLY(result = write_my_part(&grid, 3));
    EXPECT(setrlimit(RLIMIT_FSIZE, &old) == 0);
    expect_failure(&grid, result, "limit");
}

static void no_room_for_early_fill(const char *name)
{
    struct grid grid = with_old_values(
        grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {8, 16}, false, set_early}));
    const struct rlimit old = limit_growth(&grid, ROOM_BYTES);
    herr_t result = grid_try(&grid, H5Dset_extent(grid.dataset, (hsize_t[]){MANY_ROWS, 48}));

    grid_resize(&grid, 200);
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
        SCENARIO(unlimited_selection),
        SCENARIO(wrong_dimensions),
        SCENARIO(different_datasets),
        SCENARIO(routed_and_forwarded),
        SCENARIO(mixed_after_reopening),
        SCENARIO(mixed_after_copying),
        SCENARIO(different_forwarded_datasets),
        SCENARIO(different_files),
        SCENARIO(not_a_dataset),
#if H5_VERSION_GE(1, 14, 0)
        SCENARIO(different_lists),
#endif
        SCENARIO(failing_filter),
        SCENARIO(stored_size_overflows_the_index),
        SCENARIO(corrupt_old_chunk),
        SCENARIO(file_size_limit),
        SCENARIO(no_room_for_late_fill),
        SCENARIO(no_room_for_early_fill),
        SCENARIO(independent),
        SCENARIO(read_only),
        SCENARIO(variable_length),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
