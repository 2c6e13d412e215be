/* What a program may do while it has deferred writes pending. Run with H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

static struct grid independent(struct grid grid)
{
    MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_INDEPENDENT));
    return grid;
}

static struct grid begin(const char *name)
{
    struct grid grid = independent(grid_create(name, MPI_COMM_WORLD, shape));

    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, 1);
    MPI_Barrier(grid.comm);
    return grid;
}

/* If a write waited for another rank, this would hang. */
static void waits_for_nobody(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    if (grid.rank > 0)
        MPI_Recv(NULL, 0, MPI_BYTE, grid.rank - 1, 0, grid.comm, MPI_STATUS_IGNORE);
    MUST(grid_write(&grid, grid_whole(&grid), grid.rank + 1));
    if (grid.rank + 1 < grid.ranks)
        MPI_Send(NULL, 0, MPI_BYTE, grid.rank + 1, 0, grid.comm);
    grid_note(&grid, grid_whole(&grid), grid.ranks);
    grid_close(&grid);
}

static void appended_into_deep_chunks(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, 60}, {16, 20}});

    for (hsize_t row = 0; row < 40; row++) {
        grid_resize(&grid, row + 1);
        grid_write_shared(&grid, (struct box){{row, 0}, {1, 60}}, COLUMNS, 1);
    }
    grid_close(&grid);
}

/* With nothing to order them, each element must be the value of one of the writers. */
static void unordered_overlap(const char *name)
{
    struct grid grid = independent(grid_create(name, MPI_COMM_WORLD, shape));

    MUST(grid_write(&grid, (struct box){{0, 0}, {20, 48}}, grid.rank + 1));
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    MUST(H5Dread(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, grid.model));
    for (int i = 0; i < 20 * 48; i++) {
        int version = grid.model[i] / 100000;

        EXPECT(version >= 1 && version <= grid.ranks && grid.model[i] == grid_value(version, i / 48, i % 48));
    }
    grid_close(&grid);
}

static void dataset_closed_and_reopened(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Dclose(grid.dataset));
    grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void shrunk_and_grown(const char *name)
{
    struct grid grid = begin(name);

    grid_resize(&grid, 5);
    grid_resize(&grid, 20);
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void moved(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Dclose(grid.dataset));
    MUST(H5Lmove(grid.file, name, grid.file, "elsewhere", H5P_DEFAULT, H5P_DEFAULT));
    struct grid newcomer = grid_create_in(grid.file, name, grid.comm, shape);
    MUST(H5Dclose(newcomer.dataset));
    MUST(H5Fclose(grid.file));
    grid_leave(&newcomer);
    strcpy(grid.name, "elsewhere");
    grid_leave(&grid);
}

/* The newcomer may get the address of the deleted dataset, but none of its writes. */
static void deleted_and_replaced(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Dclose(grid.dataset));
    MUST(H5Ldelete(grid.file, name, H5P_DEFAULT));
    struct grid newcomer = grid_create_in(grid.file, name, grid.comm, shape);
    grid_leave(&grid);
    grid_expect(&newcomer, H5P_DEFAULT);
    grid_close(&newcomer);
}

static void deleted_while_open(const char *name)
{
    struct grid grid = begin(name);

    MUST(H5Ldelete(grid.file, name, H5P_DEFAULT));
    use_and_replace_deleted(&grid, shape);
}

static void copied(const char *name)
{
    struct grid grid = begin(name), copy = grid;

    MUST(H5Ocopy(grid.file, name, grid.file, "copy", H5P_DEFAULT, H5P_DEFAULT));
    copy.dataset = MUST(H5Dopen2(grid.file, "copy", H5P_DEFAULT));
    grid_expect(&copy, H5P_DEFAULT);
    MUST(H5Dclose(copy.dataset));
    grid_close(&grid);
}

/* One rank copies to a file of its own, so nothing can be committed: the copy is current or refused. */
static void copied_by_one_rank(const char *name)
{
    struct grid grid = begin(name), copy = grid;

    if (grid.rank == 0) {
        herr_t result;

        copy.file = MUST(H5Fcreate("private_copy.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        QUIETLY(result = grid_try(&grid, H5Ocopy(grid.file, name, copy.file, name, H5P_DEFAULT, H5P_DEFAULT)))
        if (result < 0) {
            EXPECT(strstr(grid.errors, "H5Fflush"));
        } else {
            copy.dataset = MUST(H5Dopen2(copy.file, name, H5P_DEFAULT));
            grid_expect(&copy, H5P_DEFAULT);
            MUST(H5Dclose(copy.dataset));
        }
        MUST(H5Fclose(copy.file));
    }
    grid_close(&grid);
}

static struct grid create_anonymous(const struct grid *like)
{
    struct grid grid = *like;
    hid_t creation = MUST(H5Dget_create_plist(like->dataset)), space = MUST(H5Dget_space(like->dataset));

    grid.dataset = MUST(H5Dcreate_anon(like->file, H5T_NATIVE_INT, space, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
    return grid;
}

static void anonymous_then_linked(const char *name)
{
    struct grid named = independent(grid_create(name, MPI_COMM_WORLD, shape)),
                grid = create_anonymous(&named);

    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, 1);
    MUST(H5Olink(grid.dataset, grid.file, "linked_later", H5P_DEFAULT, H5P_DEFAULT));
    strcpy(grid.name, "linked_later");
    MUST(H5Dclose(named.dataset));
    grid_close(&grid);
}

static void anonymous_then_dropped(const char *name)
{
    struct grid named = independent(grid_create(name, MPI_COMM_WORLD, shape)),
                grid = create_anonymous(&named);

    MUST(grid_write(&grid, box_part(grid_whole(&grid), COLUMNS, grid.rank, grid.ranks), 1));
    MUST(H5Dclose(grid.dataset));
    struct grid newcomer = grid_create_in(named.file, "after_anonymous", named.comm, shape);
    grid_expect(&newcomer, H5P_DEFAULT);
    MUST(H5Dclose(newcomer.dataset));
    grid_leave(&newcomer);
    grid_close(&named);
}

/* What one rank learns about the stored chunks while writes are pending must be what a flush then stores. */
static void inspected(const char *name)
{
    struct grid grid = begin(name);
    const hsize_t corner[] = {8, 16};
    hsize_t chunk_bytes[2] = {0}, total_bytes[2] = {0}, chunks = 0, bytes = 0;
    H5D_space_status_t allocation[2] = {0};
    haddr_t address;
    char stored[2][1024];
    uint32_t mask;
    hid_t space = MUST(H5Dget_space(grid.dataset));

    for (int flushed = 0; flushed < 2; flushed++) {
        if (grid.rank == grid.ranks - 1) {
            herr_t result;

            MUST(H5Dget_chunk_storage_size(grid.dataset, corner, &chunk_bytes[flushed]));
            EXPECT(chunk_bytes[flushed] > 0 && chunk_bytes[flushed] <= sizeof stored[0]);
            MUST(read_chunk(grid.dataset, corner, &mask, stored[flushed], sizeof stored[0]));
            total_bytes[flushed] = H5Dget_storage_size(grid.dataset);
            EXPECT(H5Dget_num_chunks(grid.dataset, space, &chunks) >= 0 && chunks == 9);
            MUST(H5Dget_space_status(grid.dataset, &allocation[flushed]));
            QUIETLY(result = grid_try(
                        &grid, H5Dget_chunk_info_by_coord(grid.dataset, corner, &mask, &address, &bytes)))
            if (flushed || grid.ranks == 1)
                EXPECT(result >= 0 && bytes == chunk_bytes[flushed]);
            else
                EXPECT(result < 0 && strstr(grid.errors, "H5Fflush"));
        }
        MUST(H5Fflush(grid.dataset, H5F_SCOPE_LOCAL));
    }
    EXPECT(chunk_bytes[0] == chunk_bytes[1] && total_bytes[0] == total_bytes[1]);
    EXPECT(allocation[0] == allocation[1]);
    EXPECT(memcmp(stored[0], stored[1], chunk_bytes[0]) == 0);
    H5Sclose(space);
    grid_close(&grid);
}

/* Counts the files in and below a folder, all of which must be closed to other users. */
static int count_private_files(int parent, const char *name)
{
    struct stat status;
    int files = 0;

    EXPECT(fstatat(parent, name, &status, 0) == 0 && (status.st_mode & 077) == 0);
    if (!S_ISDIR(status.st_mode))
        return 1;
    DIR *folder = fdopendir(openat(parent, name, O_RDONLY));
    EXPECT(folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            files += count_private_files(dirfd(folder), entry->d_name);
    closedir(folder);
    return files;
}

static void journals_are_private(const char *name)
{
    struct grid grid = begin(name);

    EXPECT(count_private_files(AT_FDCWD, "journals_are_private.h5.h5sluice") > 0);
    MPI_Barrier(grid.comm);
    grid_close(&grid);
}

static void working_directory_changes(const char *name)
{
    struct grid grid = independent(grid_create(name, MPI_COMM_WORLD, shape));

    mkdir("below", 0700);
    EXPECT(chdir("below") == 0);
    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, 1);
    MPI_Barrier(grid.comm);
    grid_expect(&grid, H5P_DEFAULT);
    grid_close_file(&grid);
    EXPECT(chdir("..") == 0);
    grid_leave(&grid);
}

static herr_t write_copy_and_delete(hid_t group, const char *link, const H5L_info_t *info, void *context)
{
    struct grid *grid = context;

    (void)group, (void)link, (void)info;
    grid_write_shared(grid, grid_whole(grid), COLUMNS, 2);
    MUST(H5Ocopy(grid->file, grid->name, grid->file, "others/copy", H5P_DEFAULT, H5P_DEFAULT));
    grid_write_shared(grid, (struct box){{1, 1}, {5, 30}}, COLUMNS, 3);
    MUST(H5Ldelete(grid->file, "others/copy", H5P_DEFAULT));
    grid_expect(grid, grid->transfer);
    return 1;
}

/* HDF5 cannot flush there. */
static void committed_within_an_iteration(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {8, 16}});

    MUST(H5Gclose(H5Gcreate2(grid.file, "others", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)));
    MUST(H5Literate(grid.file, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, write_copy_and_delete, &grid));
    grid_write_shared(&grid, (struct box){{3, 3}, {9, 9}}, COLUMNS, 4);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(waits_for_nobody),
        SCENARIO(appended_into_deep_chunks),
        SCENARIO(unordered_overlap),
        SCENARIO(dataset_closed_and_reopened),
        SCENARIO(shrunk_and_grown),
        SCENARIO(moved),
        SCENARIO(deleted_and_replaced),
        SCENARIO(deleted_while_open),
        SCENARIO(copied),
        SCENARIO(committed_within_an_iteration),
        SCENARIO(copied_by_one_rank),
        SCENARIO(anonymous_then_linked),
        SCENARIO(anonymous_then_dropped),
        SCENARIO(inspected),
        SCENARIO(journals_are_private),
        SCENARIO(working_directory_changes),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
