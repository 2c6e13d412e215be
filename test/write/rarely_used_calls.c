/* The rarer ways to open, resize, read and let go of a dataset, with or without H5SLUICE_DEFER. */
#include "scenarios.h"

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* Completes no chunk on one rank, so that under DEFER it is all pending. */
static void write_most(struct grid *grid, unsigned version)
{
    grid_write_shared(grid, (struct box){{1, 1}, {18, 45}}, ROWS, version);
}

static struct grid begin_with(const char *name, hid_t access)
{
    char path[80];

    snprintf(path, sizeof path, "%s.h5", name);
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    return grid_create_in(file, name, MPI_COMM_WORLD, shape);
}

static struct grid begin(const char *name)
{
    return begin_with(name, mpio_access(MPI_COMM_WORLD));
}

static void old_interface(const char *name)
{
    struct grid grid = begin(name);
    hid_t creation = MUST(H5Dget_create_plist(grid.dataset)), space = MUST(H5Dget_space(grid.dataset));

    MUST(H5Dclose(grid.dataset));
    MUST(H5Gunlink(grid.file, name));
    grid.dataset = MUST(H5Dcreate1(grid.file, name, H5T_NATIVE_INT, space, creation));
    write_most(&grid, 1);
    MUST(H5Dclose(grid.dataset));
    grid.dataset = MUST(H5Dopen1(grid.file, name));

    /* H5Dextend never shrinks. */
    MUST(H5Dextend(grid.dataset, (hsize_t[]){30, 10}));
    H5Sclose(space);
    space = MUST(H5Dget_space(grid.dataset));
    EXPECT(H5Sget_simple_extent_npoints(space) == 30 * 48);
    grid_resize(&grid, 30);
    H5Sclose(space);
    H5Pclose(creation);
    grid_close(&grid);
}

/* Finding the name of such a handle searches the file, which no rank can do alone here. */
static void by_reference_under_collective_metadata(const char *name)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);
    hobj_ref_t reference;

    MUST(H5Pset_all_coll_metadata_ops(access, true));
    struct grid grid = begin_with(name, access);
    MUST(H5Rcreate(&reference, grid.file, name, H5R_OBJECT, H5I_INVALID_HID));
    grid_close_file(&grid);

    access = mpio_access(MPI_COMM_WORLD);
    MUST(H5Pset_all_coll_metadata_ops(access, true));
    grid.file = MUST(H5Fopen(grid.path, H5F_ACC_RDWR, access));
    grid.dataset = MUST(H5Rdereference2(grid.file, H5P_DEFAULT, H5R_OBJECT, &reference));
    if (grid.rank == 0)
        grid_expect(&grid, H5P_DEFAULT);
    MPI_Barrier(grid.comm);
    write_most(&grid, 1);
    H5Pclose(access);
    grid_close(&grid);
}

static void set_unfiltered_edges_only(hid_t creation)
{
    MUST(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
}

static void compressed_with_unfiltered_edges(const char *name)
{
    struct grid_shape edges = {{20, 48}, {8, 20}, .set_pipeline = set_unfiltered_edges_only};
    struct grid grid = grid_create_with("H5SLUICE_COMPRESS", "gzip", name, edges);

    write_most(&grid, 1);
    grid_close(&grid);
}

static void mounted(const char *name)
{
    struct grid outer = begin("outer"), inner = begin(name);

    MUST(H5Gclose(MUST(H5Gcreate2(outer.file, "point", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT))));
    write_most(&outer, 1);
    write_most(&inner, 2);
    MUST(H5Fmount(outer.file, "point", inner.file, H5P_DEFAULT));
    grid_write_shared(&inner, (struct box){{3, 3}, {9, 30}}, COLUMNS, 3);
    grid_close(&inner);
    grid_write_shared(&outer, (struct box){{3, 3}, {9, 30}}, COLUMNS, 4);
    grid_close(&outer);
}

/* The group outlives its link until it closes, and the dataset in it until that closes too. */
static void inside_a_deleted_group(const char *name)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);
    hid_t file = MUST(H5Fcreate("inside_a_deleted_group.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t group = MUST(H5Gcreate2(file, "doomed", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    struct grid doomed = grid_create_in(group, "inside", MPI_COMM_WORLD, shape);

    MUST(H5Ldelete(file, "doomed", H5P_DEFAULT));
    write_most(&doomed, 1);
    MUST(H5Gclose(group));
    MUST(H5Dclose(doomed.dataset));
    H5Pclose(doomed.transfer);
    free(doomed.model);

    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, shape);
    grid_write_shared(&grid, (struct box){{0, 0}, {12, 20}}, ROWS, 2);
    H5Pclose(access);
    grid_close(&grid);
}

#if H5_VERSION_GE(1, 14, 0)
static void reference_closes_the_file(const char *name)
{
    struct grid grid = begin(name);
    H5R_ref_t reference;

    write_most(&grid, 1);
    MUST(H5Rcreate_object(grid.file, name, H5P_DEFAULT, &reference));
    grid_close(&grid);
    MUST(H5Rdestroy(&reference));
    EXPECT(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) == 0);
}

static void read_together_and_asynchronously(const char *name)
{
    struct grid grid = begin(name);
    hid_t space = MUST(H5Screate_simple(2, shape.extent, NULL)), events = MUST(H5EScreate());
    hid_t plain =
        MUST(H5Dcreate2(grid.file, "plain", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    hid_t types[] = {H5T_NATIVE_INT, H5T_NATIVE_INT}, all[] = {H5S_ALL, H5S_ALL};
    int first[20 * 48], second[20 * 48];

    write_most(&grid, 1);
    MUST(H5Dwrite(plain, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, grid.model));
    MPI_Barrier(grid.comm);
    MUST(H5Dread_multi(2, (hid_t[]){plain, grid.dataset}, types, all, all, grid.transfer,
                       (void *[]){first, second}));
    EXPECT(memcmp(first, grid.model, sizeof first) == 0 && memcmp(second, grid.model, sizeof second) == 0);
    MPI_Barrier(grid.comm);

    write_most(&grid, 2);
    MPI_Barrier(grid.comm);
    MUST(H5Dread_async(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, first, events));
    EXPECT(memcmp(first, grid.model, sizeof first) == 0);
    MUST(H5Dset_extent_async(grid.dataset, ((hsize_t[]){11, 48}), events));
    grid_resize(&grid, 11);
    MUST(H5ESclose(events));
    MUST(H5Dclose(plain));
    H5Sclose(space);
    grid_close(&grid);
}
#endif

static herr_t count_call(hid_t stack, void *calls)
{
    (void)stack;
    ++*(int *)calls;
    return 0;
}

static void failed_read_keeps_its_error(const char *name)
{
    struct grid grid = begin(name);
    H5E_auto2_t handler;
    void *data;
    int calls = 0;

    write_most(&grid, 1);
    MUST(H5Eget_auto2(H5E_DEFAULT, &handler, &data));
    MUST(H5Eset_auto2(H5E_DEFAULT, count_call, &calls));
    EXPECT(H5Dread(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, NULL) < 0);
    EXPECT(calls == 1 && H5Eget_num(H5E_DEFAULT) > 0);
    MUST(H5Eset_auto2(H5E_DEFAULT, handler, data));
    grid_close(&grid);
}

static void exit_without_finalize(const char *name)
{
    struct grid grid = begin(name);

    write_most(&grid, 1);
    grid_leave(&grid);
    exit(0);
}

static const struct scenario scenarios[] = {
    SCENARIO(old_interface),
    SCENARIO(by_reference_under_collective_metadata),
    SCENARIO(compressed_with_unfiltered_edges),
    SCENARIO(mounted),
    SCENARIO(inside_a_deleted_group),
#if H5_VERSION_GE(1, 14, 0)
    SCENARIO(reference_closes_the_file),
    SCENARIO(read_together_and_asynchronously),
#endif
    SCENARIO(failed_read_keeps_its_error),
    SCENARIO(exit_without_finalize),
};

/* The last scenario ends the job, so it is played only by name. */
int main(int argc, char **argv)
{
    return scenarios_main(argc, argv, scenarios, COUNT_OF(scenarios) - (argc == 1));
}
