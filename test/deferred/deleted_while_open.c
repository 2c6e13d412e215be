/* Datasets deleted while open take writes and give back their space. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <sys/stat.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

/* As in h5py, where a variable holds the old checkpoint until the new one is assigned to it. */
static void replaced_again_and_again(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    hsize_t file_bytes[12];

    for (size_t i = 0; i < COUNT_OF(file_bytes); i++) {
        struct grid old = grid;
        MUST(H5Ldelete(grid.file, name, H5P_DEFAULT));
        grid = grid_create_in(grid.file, name, grid.comm, shape);
        grid_write_shared(&old, (struct box){{0, 0}, {3, 40}}, COLUMNS, 2);
        MUST(H5Dclose(old.dataset));
        grid_leave(&old);
        grid_write_shared(&grid, (struct box){{4, 0}, {16, 48}}, COLUMNS, 3);
        MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
        struct stat status;
        EXPECT(stat(grid.path, &status) == 0);
        file_bytes[i] = (hsize_t)status.st_size;
    }
    EXPECT(file_bytes[11] < file_bytes[3] + file_bytes[3] / 2);
    grid_close(&grid);
}

/* A flush frees the group, which takes away the last link to its open member. */
static void member_outlives_its_deleted_group(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    hid_t group = MUST(H5Gcreate2(grid.file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Lmove(grid.file, name, group, name, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Ldelete(grid.file, "group", H5P_DEFAULT));
    MUST(H5Gclose(group));
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    use_and_replace_deleted(&grid, shape);
}

/* The rest write collectively, so that most can be played by HDF5 alone too. */

static struct grid create_written(hid_t file, const char *name, unsigned version)
{
    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, version);
    return grid;
}

static struct grid begin(const char *name, bool collective_metadata)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);
    char path[80];

    snprintf(path, sizeof path, "%s.h5", name);
    MUST(H5Pset_all_coll_metadata_ops(access, collective_metadata));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    H5Pclose(access);
    return create_written(file, name, 1);
}

/* A newcomer takes the space that has come free, which must be the same on every rank. */
static void replace(struct grid *old)
{
    MUST(H5Fflush(old->file, H5F_SCOPE_LOCAL));
    struct grid newcomer = create_written(old->file, old->name, 2);
    grid_leave(old);
    grid_close(&newcomer);
}

static void delete_between_closes(struct grid grid)
{
    const bool early = grid.rank % 2 == 0;

    if (early)
        MUST(H5Dclose(grid.dataset));
    MUST(H5Ldelete(grid.file, grid.name, H5P_DEFAULT));
    if (!early)
        MUST(H5Dclose(grid.dataset));
    replace(&grid);
}

static void closed_on_either_side(const char *name)
{
    delete_between_closes(begin(name, false));
}

static void closed_on_either_side_under_collective_metadata(const char *name)
{
    delete_between_closes(begin(name, true));
}

/* No rank's list of open objects holds another's. HDF5 1.10.8 alone hangs on this. */
static void each_rank_keeps_another_member(const char *name)
{
    struct grid grid = begin(name, false);
    hid_t group = MUST(H5Gcreate2(grid.file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    hid_t space = MUST(H5Screate_simple(2, shape.extent, NULL)), kept = H5I_INVALID_HID;

    for (int rank = 0; rank < grid.ranks; rank++) {
        char member[16];
        snprintf(member, sizeof member, "%d", rank);
        hid_t id =
            MUST(H5Dcreate2(group, member, H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        if (rank == grid.rank)
            kept = id;
        else
            MUST(H5Dclose(id));
    }
    H5Sclose(space);
    MUST(H5Gclose(group));
    MUST(H5Ldelete(grid.file, "group", H5P_DEFAULT));
    MUST(H5Dclose(kept));
    delete_between_closes(grid);
}

static void group_closed_on_either_side(const char *name)
{
    struct grid grid = begin(name, false);
    hid_t group = MUST(H5Gcreate2(grid.file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Lmove(grid.file, name, group, name, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Dclose(grid.dataset));
    if (grid.rank == 0)
        MUST(H5Gclose(group));
    MUST(H5Ldelete(grid.file, "group", H5P_DEFAULT));
    if (grid.rank != 0)
        MUST(H5Gclose(group));
    replace(&grid);
}

/* Not for HDF5 alone: a flush takes the last link, while one rank alone still has the dataset. */
static void member_outlives_its_group_on_one_rank(const char *name)
{
    struct grid grid = begin(name, false);
    hid_t group = MUST(H5Gcreate2(grid.file, "group", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Lmove(grid.file, name, group, name, H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Ldelete(grid.file, "group", H5P_DEFAULT));
    MUST(H5Gclose(group));
    if (grid.rank != 0)
        MUST(H5Dclose(grid.dataset));
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    if (grid.rank == 0) {
        grid_expect(&grid, H5P_DEFAULT);
        MUST(H5Dclose(grid.dataset));
    }
    replace(&grid);
}

static void failed_deletion_leaves_nothing_open(const char *name)
{
    struct grid grid = begin(name, false);

    if (grid.rank == 0)
        MUST(H5Dclose(grid.dataset));
    QUIETLY(EXPECT(grid_try(&grid, H5Ldelete(grid.file, "missing", H5P_DEFAULT)) < 0))
    EXPECT(grid.errors[0]);
    if (grid.rank != 0)
        MUST(H5Dclose(grid.dataset));
    MUST(H5Fclose(grid.file));
    grid_leave(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(replaced_again_and_again),
        SCENARIO(member_outlives_its_deleted_group),
        SCENARIO(closed_on_either_side),
        SCENARIO(closed_on_either_side_under_collective_metadata),
        SCENARIO(each_rank_keeps_another_member),
        SCENARIO(group_closed_on_either_side),
        SCENARIO(member_outlives_its_group_on_one_rank),
        SCENARIO(failed_deletion_leaves_nothing_open),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
