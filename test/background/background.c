/* Writes that are filtered in the background, under H5SLUICE_BACKGROUND with a spare thread on every rank. */
#include "grid.h"
#include "scenarios.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct grid_shape LARGE = {{512, 1024}, {64, 1024}, .fixed = false};

static _Atomic bool holds_up_threads;

/* Makes sure that the kill finds a write in the queue. */
ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    while (holds_up_threads && syscall(SYS_gettid) != getpid())
        pause();
    return syscall(SYS_pwrite64, fd, buf, n, offset);
}

static void one_rank_reads_at_once(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, LARGE);

    for (unsigned version = 1; version <= 6; version++) {
        grid_write_shared(&grid, grid_whole(&grid), version % 2 ? COLUMNS : ROWS, version);
        if (grid.rank == (int)version % grid.ranks)
            grid_expect(&grid, H5P_DEFAULT);
        MPI_Barrier(grid.comm);
    }
    EXPECT(H5Dget_storage_size(grid.dataset) > 0);
    grid_close(&grid);
}

static void a_part_goes_over_what_is_pending(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, LARGE);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_write_shared(&grid, (struct box){{0, 0}, {512, 900}}, COLUMNS, 2);
    grid_resize(&grid, 300);
    grid_write_shared(&grid, (struct box){{0, 0}, {128, 1024}}, COLUMNS, 3);
    grid_close(&grid);
}

static void a_failure_reaches_every_rank(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, LARGE);
    const struct box own = box_part(grid_whole(&grid), COLUMNS, grid.rank, grid.ranks);
    struct rlimit usual;

    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &usual);
    if (grid.rank == grid.ranks - 1)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, usual.rlim_max});
    MUST(grid_write(&grid, own, 1));
    if (grid.rank == grid.ranks - 1) {
        H5E_BEGIN_TRY
        {
            H5Dget_storage_size(grid.dataset); /* waits for the thread */
        }
        H5E_END_TRY;
        setrlimit(RLIMIT_FSIZE, &usual);
    }
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    EXPECT(grid_write(&grid, own, 2) < 0);
    EXPECT(grid_try(&grid, H5Fflush(grid.file, H5F_SCOPE_GLOBAL)) < 0);
    EXPECT(strstr(grid.errors, "failed in the background"));
    MUST(H5Dclose(grid.dataset));
    EXPECT(H5Fclose(grid.file) < 0);
    H5Pclose(grid.transfer);
    free(grid.model);
}

/* The first write is flushed, the second is in the journal since it has been read, and the third is queued.
 */
static void killed(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, LARGE);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_GLOBAL));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 2);
    grid_expect(&grid, H5P_DEFAULT);
    MPI_Barrier(grid.comm);
    holds_up_threads = true;
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 3);
    MPI_Barrier(grid.comm);
    raise(SIGKILL);
}

static void restarted(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, LARGE);

    grid_note(&grid, grid_whole(&grid), 2);
    grid_close_file(&grid);
    strcpy(grid.name, "killed");
    strcpy(grid.path, "killed.h5");
    grid_open(&grid);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(one_rank_reads_at_once),
        SCENARIO(a_part_goes_over_what_is_pending),
        SCENARIO(a_failure_reaches_every_rank),
        SCENARIO(killed),
        SCENARIO(restarted),
    };
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
