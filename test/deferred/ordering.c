/* What orders the deferred writes and reads of different ranks. Needs H5SLUICE_DEFER=1 and several ranks. */
#include "scenarios.h"

#include <sys/syscall.h>
#include <time.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};
static const struct box nothing = {{0, 0}, {0, 0}};

static time_t skipped_seconds;

/* Stands in for the C library's, for h5sluice too. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    const int result = (int)syscall(SYS_clock_gettime, clock_id, tp);

    tp->tv_sec += clock_id == CLOCK_MONOTONIC ? skipped_seconds : 0;
    return result;
}

static bool is_last(const struct grid *grid)
{
    return grid->rank == grid->ranks - 1;
}

static void be_late_if(bool late)
{
    if (late)
        usleep(200000);
}

static void read_after_a_late_write(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    const hid_t collective = grid.transfer;

    grid.transfer = H5P_DEFAULT;
    be_late_if(is_last(&grid));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_expect(&grid, grid.transfer = collective);
    grid_close(&grid);
}

/* No barrier stands between the two writes, or before the read. */
static void collective_overwrite_of_a_late_write(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    const struct box box = {{1, 1}, {18, 40}};

    be_late_if(grid.rank == 0);
    MUST(grid_write(&grid, grid.rank == 0 ? box : nothing, 1));
    be_late_if(is_last(&grid));
    MUST(grid_write(&grid, is_last(&grid) ? box : nothing, 2));
    grid_note(&grid, box, 2);
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void write_in_turn(struct grid *grid, int rank, struct box box, unsigned version)
{
    const hid_t collective = grid->transfer;

    grid->transfer = H5P_DEFAULT;
    if (grid->rank == rank)
        MUST(grid_write(grid, box, version));
    grid->transfer = collective;
    grid_note(grid, box, version);
    MPI_Barrier(grid->comm);
}

/* The flushes leave the ranks at uneven times, which must not become an error of their clocks. */
static void overwrites_after_barriers(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    for (hsize_t i = 0; i < 200; i++) {
        const struct box element = {{i / 48, i % 48}, {1, 1}};
        write_in_turn(&grid, i % 2 ? 0 : grid.ranks - 1, element, 1);
        write_in_turn(&grid, i % 2 ? grid.ranks - 1 : 0, element, 2);
        if (i % 50 == 0)
            MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    }
    grid_close(&grid);
}

static void after_a_quiet_day(const char *name, struct box first, struct box second, unsigned second_version)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    skipped_seconds += 86400;
    write_in_turn(&grid, 0, first, 1);
    write_in_turn(&grid, grid.ranks - 1, second, second_version);
    grid_close(&grid);
}

static void doubtful_and_different(const char *name)
{
    after_a_quiet_day(name, (struct box){{0, 0}, {4, 9}}, (struct box){{3, 8}, {4, 4}}, 2);
}

static void doubtful_but_equal(const char *name)
{
    after_a_quiet_day(name, (struct box){{0, 0}, {4, 9}}, (struct box){{3, 8}, {4, 4}}, 1);
}

static void doubtful_but_apart(const char *name)
{
    after_a_quiet_day(name, (struct box){{0, 0}, {4, 8}}, (struct box){{3, 8}, {4, 4}}, 2);
}

static void one_rank_reads_more_often(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_WAIT", "20ms", name, shape);

    MPI_Barrier(grid.comm);
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MPI_Barrier(grid.comm);
    for (int i = 0; i < 100 && grid.rank == 0; i++)
        grid_expect(&grid, grid.transfer);
    MPI_Barrier(grid.comm);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    grid_close(&grid);
}

static void one_rank_has_an_unfiltered_dataset(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    const hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){1}, NULL));
    const hid_t plain =
        MUST(H5Dcreate2(grid.file, "plain", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    int value = 7;

    grid_note(&grid, grid_whole(&grid), 1);
    if (is_last(&grid)) {
        MUST(H5Dwrite(plain, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, &value));
        value = 0;
        MUST(H5Dread(plain, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, grid.transfer, &value));
        EXPECT(value == 7);
    } else {
        MUST(grid_write(&grid, grid_whole(&grid), 1));
        grid_expect(&grid, grid.transfer);
    }
    MPI_Barrier(grid.comm);
    H5Dclose(plain);
    H5Sclose(space);
    grid_close(&grid);
}

static void all_ranks_ask_where_a_chunk_is(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    haddr_t address;
    hsize_t bytes = 0;
    unsigned mask;

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MUST(H5Dget_chunk_info_by_coord(grid.dataset, (hsize_t[]){8, 16}, &mask, &address, &bytes));
    EXPECT(bytes > 0 && address != HADDR_UNDEF);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(read_after_a_late_write),
        SCENARIO(collective_overwrite_of_a_late_write),
        SCENARIO(overwrites_after_barriers),
        SCENARIO(one_rank_has_an_unfiltered_dataset),
        SCENARIO(all_ranks_ask_where_a_chunk_is),
        SCENARIO(one_rank_reads_more_often),
        SCENARIO(doubtful_and_different),
        SCENARIO(doubtful_but_equal),
        SCENARIO(doubtful_but_apart),
    };
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
