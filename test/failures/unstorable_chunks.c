/* A chunk that cannot be unfiltered, filtered, indexed or given room fails the call on all ranks. */
#include "last_rank_at_fault.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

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

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(failing_filter),        SCENARIO(stored_size_overflows_the_index),
        SCENARIO(corrupt_old_chunk),     SCENARIO(file_size_limit),
        SCENARIO(no_room_for_late_fill), SCENARIO(no_room_for_early_fill),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
