/* Ranks that name different datasets in one collective write get an error, and do not hang. */
#include "last_rank_at_fault.h"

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

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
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
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
