/* Every way in which a file really closes must commit its deferred writes. Run with H5SLUICE_DEFER=1. */
#include "scenarios.h"

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* Independent writes that complete no chunk alone, so that all is pending. */
static struct grid write_pending(struct grid grid)
{
    MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_INDEPENDENT));
    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, 1);
    return grid;
}

static struct grid begin(const char *name)
{
    return write_pending(grid_create(name, MPI_COMM_WORLD, shape));
}

static struct grid begin_with_degree(const char *name, H5F_close_degree_t degree)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);
    char path[80];

    snprintf(path, sizeof path, "%s.h5", name);
    MUST(H5Pset_fclose_degree(access, degree));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    return write_pending(grid_create_in(file, name, MPI_COMM_WORLD, shape));
}

/* The values must be in the file by now, not merely by the end of the job. */
static void expect_committed(struct grid *grid)
{
    EXPECT(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) == 0);
    MPI_Barrier(grid->comm);
    EXPECT(!exists(grid->path, ".h5sluice"));
    grid->file = MUST(H5Fopen(grid->path, H5F_ACC_RDONLY, H5P_DEFAULT));
    grid->dataset = MUST(H5Dopen2(grid->file, grid->name, H5P_DEFAULT));
    grid_expect(grid, H5P_DEFAULT);
    grid_close(grid);
}

static void file_last(const char *name)
{
    struct grid grid = begin(name);

    grid_close_file(&grid);
    expect_committed(&grid);
}

static void by_reference_count(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Idec_ref(grid.dataset));
    MUST(H5Idec_ref(grid.file));
    expect_committed(&grid);
}

/* One rank takes and drops references, as h5py does on every lookup. None of that is the close. */
static void after_lone_references(const char *name)
{
    struct grid grid = begin(name);

    if (grid.rank == grid.ranks - 1) {
        MUST(H5Fclose(MUST(H5Iget_file_id(grid.dataset))));
        MUST(H5Iinc_ref(grid.file));
        MUST(H5Idec_ref(grid.file));
        MUST(H5Iinc_ref(grid.file));
        MUST(H5Fclose(grid.file));
    }
    grid_write_shared(&grid, (struct box){{19, 0}, {1, 40}}, COLUMNS, 2);
    grid_close_file(&grid);
    expect_committed(&grid);
}

static void through_reopened_handle(const char *name)
{
    struct grid grid = begin(name);
    hid_t second = MUST(H5Freopen(grid.file));

    grid_close_file(&grid);
    grid.file = second;
    grid.dataset = MUST(H5Dopen2(second, name, H5P_DEFAULT));
    grid_write_shared(&grid, (struct box){{19, 0}, {1, 40}}, COLUMNS, 2);
    grid_close_file(&grid);
    expect_committed(&grid);
}

static void strong_with_objects_open(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_STRONG);

    MUST(H5Fclose(grid.file));
    expect_committed(&grid);
}

/* The default for MPI-IO: the close is refused while objects are open, and the file carries on. */
static void semi_refused_at_first(const char *name)
{
    struct grid grid = begin(name);

    QUIETLY(EXPECT(H5Fclose(grid.file) < 0))
    grid_write_shared(&grid, (struct box){{19, 0}, {1, 40}}, COLUMNS, 2);
    grid_close_file(&grid);
    expect_committed(&grid);
}

static void weak_dataset_last(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_WEAK);

    MUST(H5Fclose(grid.file));
    grid_write_shared(&grid, (struct box){{19, 0}, {1, 40}}, COLUMNS, 2);
    MUST(H5Dclose(grid.dataset));
    expect_committed(&grid);
}

static void close_last(struct grid *grid, hid_t object, herr_t (*close_object)(hid_t))
{
    MUST(object);
    grid_close_file(grid);
    MUST(close_object(object));
    expect_committed(grid);
}

static void weak_group_last(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_WEAK);

    close_last(&grid, H5Gopen2(grid.file, "/", H5P_DEFAULT), H5Gclose);
}

static void weak_object_last(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_WEAK);

    close_last(&grid, H5Oopen(grid.file, name, H5P_DEFAULT), H5Oclose);
}

static void weak_attribute_last(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_WEAK);
    hid_t scalar = MUST(H5Screate(H5S_SCALAR));

    close_last(&grid, H5Acreate2(grid.file, "a", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT), H5Aclose);
    H5Sclose(scalar);
}

static void weak_datatype_last(const char *name)
{
    struct grid grid = begin_with_degree(name, H5F_CLOSE_WEAK);
    hid_t type = MUST(H5Tcopy(H5T_NATIVE_INT));

    MUST(H5Tcommit2(grid.file, "t", type, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    close_last(&grid, type, H5Tclose);
}

#if H5_VERSION_GE(1, 12, 0)
/* Closes the file as far as the program can tell: the reference keeps it open. */
static H5R_ref_t leave_to_reference(struct grid *grid)
{
    H5R_ref_t reference;

    MUST(H5Rcreate_object(grid->file, grid->name, H5P_DEFAULT, &reference));
    grid_close_file(grid);
    return reference;
}

static void reference_destroyed(const char *name)
{
    struct grid grid = begin(name);
    H5R_ref_t reference = leave_to_reference(&grid);

    MUST(H5Rdestroy(&reference));
    expect_committed(&grid);
}

static void references_to_two_files_reclaimed(const char *name)
{
    struct grid first = begin(name), second = begin("reclaimed_with_another");
    H5R_ref_t references[] = {leave_to_reference(&second), leave_to_reference(&first)};
    hid_t space = MUST(H5Screate_simple(1, &(hsize_t){COUNT_OF(references)}, NULL));

    MUST(H5Treclaim(H5T_STD_REF, space, H5P_DEFAULT, references));
    H5Sclose(space);
    expect_committed(&first);
    expect_committed(&second);
}

static void sequence_of_references_reclaimed(const char *name)
{
    struct grid grid = begin(name);
    hid_t type = MUST(H5Tvlen_create(H5T_STD_REF)), scalar = MUST(H5Screate(H5S_SCALAR));
    H5R_ref_t *reference = allocate(sizeof *reference);

    *reference = leave_to_reference(&grid);
    MUST(H5Dvlen_reclaim(type, scalar, H5P_DEFAULT, &(hvl_t){1, reference}));
    H5Sclose(scalar);
    H5Tclose(type);
    expect_committed(&grid);
}

/* Neither is the close, and the failure keeps HDF5's own account of it. */
static void after_lone_and_failed_reclaims(const char *name)
{
    struct grid grid = begin(name);
    hid_t scalar = MUST(H5Screate(H5S_SCALAR));
    H5R_ref_t reference;

    if (grid.rank == grid.ranks - 1) {
        MUST(H5Rcreate_object(grid.file, name, H5P_DEFAULT, &reference));
        MUST(H5Treclaim(H5T_STD_REF, scalar, H5P_DEFAULT, &reference));
        QUIETLY(EXPECT(grid_try(&grid, H5Treclaim(H5T_STD_REF, scalar, H5P_DEFAULT, NULL)) < 0))
        EXPECT(grid.errors[0] && H5Iget_ref(grid.file) == 1);
    }
    H5Sclose(scalar);
    grid_close_file(&grid);
    expect_committed(&grid);
}
#endif

#if H5_VERSION_GE(1, 14, 0)
static void asynchronously(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Dclose_async(grid.dataset, H5ES_NONE));
    MUST(H5Fclose_async(grid.file, H5ES_NONE));
    expect_committed(&grid);
}
#endif

/* HDF5 starts afresh at the next call, and so must h5sluice. */
static void library_closed(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5close());
    grid.transfer = collective_transfer();
    expect_committed(&grid);
}

/* This is the last, and MPI_Finalize follows. */
static void never(const char *name)
{
    struct grid grid = begin(name);

    grid_leave(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(file_last),
        SCENARIO(by_reference_count),
        SCENARIO(after_lone_references),
        SCENARIO(through_reopened_handle),
        SCENARIO(strong_with_objects_open),
        SCENARIO(semi_refused_at_first),
        SCENARIO(weak_dataset_last),
        SCENARIO(weak_group_last),
        SCENARIO(weak_object_last),
        SCENARIO(weak_attribute_last),
        SCENARIO(weak_datatype_last),
#if H5_VERSION_GE(1, 12, 0)
        SCENARIO(reference_destroyed),
        SCENARIO(references_to_two_files_reclaimed),
        SCENARIO(sequence_of_references_reclaimed),
        SCENARIO(after_lone_and_failed_reclaims),
#endif
#if H5_VERSION_GE(1, 14, 0)
        SCENARIO(asynchronously),
#endif
        SCENARIO(library_closed),
        SCENARIO(never),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
