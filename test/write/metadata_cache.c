/* Programs that work only if every rank's metadata cache is used alike, and left as HDF5's write leaves it.
 */
#include "scenarios.h"

#include <dlfcn.h>

static const struct grid_shape RECORDS = {{0, 48}, {1, 48}};
static const struct grid_shape TILES = {{32, 64}, {8, 16}, .fixed = true};

static const struct grid_shape MANY_CHUNKS = {{96, 4}, {1, 4}}; /* a B-tree of two levels */

static unsigned syncs;

int MPI_File_sync(MPI_File fh)
{
    syncs++;
    return ((__typeof__(MPI_File_sync) *)dlsym(RTLD_NEXT, "MPI_File_sync"))(fh);
}

static hid_t access_with(bool collective_metadata, H5F_libver_t format)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);

    MUST(H5Pset_all_coll_metadata_ops(access, collective_metadata));
    MUST(H5Pset_coll_metadata_write(access, collective_metadata));
    MUST(H5Pset_libver_bounds(access, format, H5F_LIBVER_LATEST));
    return access;
}

static void shrink_cache(hid_t access)
{
    H5AC_cache_config_t config = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};

    MUST(H5Pget_mdc_config(access, &config));
    config.set_initial_size = true;
    config.initial_size = config.min_size = config.max_size = 64 << 10;
    config.incr_mode = H5C_incr__off;
    config.flash_incr_mode = H5C_flash_incr__off;
    config.decr_mode = H5C_decr__off;
    config.dirty_bytes_threshold = 4 << 10;
    MUST(H5Pset_mdc_config(access, &config));
}

static void expect_same_cache_use(hid_t file)
{
    double rate;

    MUST(H5Fget_mdc_hit_rate(file, &rate));
    double both_ways[] = {rate, -rate};
    MPI_Allreduce(MPI_IN_PLACE, both_ways, 2, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    EXPECT(both_ways[0] == -both_ways[1]);
}

static void keep_history(const char *name, H5F_libver_t format)
{
    enum { DATASETS = 60, STEPS = 3 };
    static struct grid grids[DATASETS];
    hid_t access = access_with(false, format);
    char text[64];

    shrink_cache(access);
    snprintf(text, sizeof text, "%s.h5", name);
    hid_t file = MUST(H5Fcreate(text, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    for (int i = 0; i < DATASETS; i++) {
        snprintf(text, sizeof text, "%s%d", name, i);
        grids[i] = grid_create_in(file, text, MPI_COMM_WORLD, RECORDS);
    }
    for (hsize_t step = 0; step < STEPS; step++)
        for (int i = 0; i < DATASETS; i++) {
            grid_resize(&grids[i], step + 1);
            grid_write_shared(&grids[i], (struct box){{step, 0}, {1, 48}}, COLUMNS, 1);
        }
    for (int i = 0; i < DATASETS; i++) {
        MUST(H5Dclose(grids[i].dataset));
        grid_leave(&grids[i]);
    }
    MUST(H5Fclose(file));
    H5Pclose(access);
}

static void old_history(const char *name)
{
    keep_history(name, H5F_LIBVER_EARLIEST);
}

static void new_history(const char *name)
{
    keep_history(name, H5F_LIBVER_LATEST);
}

/* After a reopening nothing is known of the chunks, so they are looked up. Rank 0 owns the first. */
static void lookups_are_alike(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{32, 64}, {8, 16}});

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close_file(&grid);
    grid_open(&grid);
    grid_write_shared(&grid, (struct box){{1, 1}, {4, 12}}, COLUMNS, 2);
    expect_same_cache_use(grid.file);
    grid_resize(&grid, 3);
    expect_same_cache_use(grid.file);
    grid_close(&grid);
}

static void one_rank_reads_back(const char *name)
{
    hid_t access = access_with(true, H5F_LIBVER_V110);
    hid_t file = MUST(H5Fcreate("read_back.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, TILES);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close_file(&grid);
    grid.file = MUST(H5Fopen(grid.path, H5F_ACC_RDWR, access));
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    if (grid.rank == 0)
        grid_expect(&grid, H5P_DEFAULT);
    MPI_Barrier(MPI_COMM_WORLD);
    grid_close(&grid);
    H5Pclose(access);
}

/* The last rank selects nothing, and each of the others its own chunks. */
static void read_unevenly(const struct grid *grid)
{
    const struct box box = box_part(grid_whole(grid), ROWS, grid->rank, grid->ranks);
    const size_t first = box.start[ROWS] * box.count[COLUMNS], count = box.count[ROWS] * box.count[COLUMNS];
    const bool idle = grid->rank == grid->ranks - 1;
    int *values = grid_values(grid_whole(grid), 99);
    hid_t space = grid_select(grid, box);

    if (idle)
        MUST(H5Sselect_none(space));
    MUST(H5Dread(grid->dataset, H5T_NATIVE_INT, space, space, grid->transfer, values));
    EXPECT(idle || memcmp(values + first, grid->model + first, count * sizeof *values) == 0);
    H5Sclose(space);
    free(values);
}

struct cache_use {
    double hit_rate;
    size_t added_bytes;
};

static struct cache_use use_of_reads(struct grid *grid, const char *disable)
{
    hid_t access = access_with(true, H5F_LIBVER_EARLIEST);
    struct cache_use use;
    size_t before;

    grid_close_file(grid);
    setenv("H5SLUICE_DISABLE", disable, true);
    grid->file = MUST(H5Fopen(grid->path, H5F_ACC_RDWR, access));
    grid->dataset = MUST(H5Dopen2(grid->file, grid->name, H5P_DEFAULT));
    H5Pclose(access);
    unsetenv("H5SLUICE_DISABLE");
    MUST(H5Freset_mdc_hit_rate_stats(grid->file));
    MUST(H5Fget_mdc_size(grid->file, NULL, NULL, &before, NULL));
    read_unevenly(grid);
    MUST(H5Fget_mdc_hit_rate(grid->file, &use.hit_rate));
    MUST(H5Fget_mdc_size(grid->file, NULL, NULL, &use.added_bytes, NULL));
    use.added_bytes -= before;
    return use;
}

static void reads_use_the_cache_as_in_hdf5(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, MANY_CHUNKS);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    const struct cache_use alone = use_of_reads(&grid, "1"), routed = use_of_reads(&grid, "0");
    EXPECT(routed.hit_rate == alone.hit_rate && routed.added_bytes == alone.added_bytes);
    grid_close(&grid);
}

static void reopen_and_read_unevenly(const char *name, struct grid_shape shape)
{
    enum { DATASETS = 30 };
    static struct grid grids[DATASETS];
    hid_t access = access_with(true, H5F_LIBVER_EARLIEST);
    char text[64];

    shrink_cache(access);
    snprintf(text, sizeof text, "%s.h5", name);
    hid_t file = MUST(H5Fcreate(text, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    for (unsigned pass = 0; pass < 3; pass++)
        for (int i = 0; i < DATASETS; i++) {
            snprintf(text, sizeof text, "%s%d", name, i);
            if (pass == 0)
                grids[i] = grid_create_in(file, text, MPI_COMM_WORLD, shape);
            else
                grids[i].dataset = MUST(H5Dopen2(file, text, H5P_DEFAULT));
            if (pass == 1)
                read_unevenly(&grids[i]);
            else
                grid_write_shared(&grids[i], grid_whole(&grids[i]), ROWS, pass + 1);
            MUST(H5Dclose(grids[i].dataset));
        }
    for (int i = 0; i < DATASETS; i++)
        grid_leave(&grids[i]);
    MUST(H5Fclose(file));
    H5Pclose(access);
}

static void uneven_reads(const char *name)
{
    reopen_and_read_unevenly(name, MANY_CHUNKS);
}

static void set_picky(hid_t creation)
{
    own_filters_add(creation, FILTER_PICKY, 1);
}

/* HDF5's collective read cannot be trusted with these, so each rank reads by itself. */
static void uneven_reads_of_masked_chunks(const char *name)
{
    struct grid_shape shape = MANY_CHUNKS;

    shape.set_pipeline = set_picky;
    reopen_and_read_unevenly(name, shape);
}

/* HDF5's own write of nothing creates the chunk index, without which its collective read would hang. */
static void uneven_read_after_empty_write(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, MANY_CHUNKS);

    for (int opening = 0; opening < 2; opening++) {
        grid_write_shared(&grid, (struct box){{0, 0}, {0, 0}}, ROWS, 1);
        read_unevenly(&grid);
        grid_close_file(&grid);
        grid_open(&grid);
    }
    grid_close(&grid);
}

/* HDF5 finds the name of such a handle by searching the file, which one rank must not do alone. */
static void opened_by_reference(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, TILES);
    hobj_ref_t reference;

    MUST(H5Rcreate(&reference, grid.file, name, H5R_OBJECT, -1));
    MUST(H5Dclose(grid.dataset));
    grid.dataset = MUST(grid.rank == 0 ? H5Dopen2(grid.file, name, H5P_DEFAULT)
                                       : H5Rdereference2(grid.file, H5P_DEFAULT, H5R_OBJECT, &reference));
    MUST(H5Freset_mdc_hit_rate_stats(grid.file));
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    expect_same_cache_use(grid.file);
    grid_close(&grid);
}

/* The copy takes the address of a dataset that was known to have no chunks. */
static void copied_over_a_deleted_one(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, TILES);
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    struct grid doomed = grid_create_in(grid.file, "doomed", MPI_COMM_WORLD, TILES);

    MUST(H5Dclose(doomed.dataset));
    MUST(H5Dclose(grid.dataset));
    MUST(H5Lmove(grid.file, name, grid.file, "original", H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Ldelete(grid.file, "doomed", H5P_DEFAULT));
    MUST(H5Ocopy(grid.file, "original", grid.file, name, H5P_DEFAULT, H5P_DEFAULT));
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    grid_write_shared(&grid, (struct box){{1, 1}, {20, 20}}, COLUMNS, 2);
    grid_close(&grid);
}

static unsigned count_syncs(const char *name, const char *asked)
{
    struct grid grid = grid_create_with("HDF5_DO_MPI_FILE_SYNC", asked, name, TILES);

    syncs = 0;
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    const unsigned count = syncs;
    grid_close(&grid);
    return count;
}

static void synced_when_asked(const char *name)
{
    EXPECT(count_syncs(name, "FALSE") == 0);
    EXPECT(count_syncs(name, "TRUE") == 1);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(old_history),
        SCENARIO(new_history),
        SCENARIO(lookups_are_alike),
        SCENARIO(one_rank_reads_back),
        SCENARIO(opened_by_reference),
        SCENARIO(copied_over_a_deleted_one),
        SCENARIO(synced_when_asked),
        SCENARIO(reads_use_the_cache_as_in_hdf5),
        SCENARIO(uneven_reads),
        SCENARIO(uneven_reads_of_masked_chunks),
        SCENARIO(uneven_read_after_empty_write),
    };
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
