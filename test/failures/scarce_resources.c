/* Descriptors, communicators, memory and disk space: h5sluice takes none that the program was counting on. */
#include "scenarios.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static const struct grid_shape SMALL = {{32, 64}, {8, 16}};

static bool sizes_lag, cannot_reserve;
static unsigned reservations;
static int communicators;
static size_t most_bytes = SIZE_MAX;
static off_t furthest_reserved;

int fstat(int fd, struct stat *buf)
{
    int result = REAL(fstat)(fd, buf);

    if (sizes_lag)
        buf->st_size = 0;
    return result;
}

int fallocate(int fd, int mode, off_t offset, off_t len)
{
    reservations++;
    if (offset + len > furthest_reserved)
        furthest_reserved = offset + len;
    errno = EOPNOTSUPP;
    return cannot_reserve ? -1 : (int)syscall(SYS_fallocate, fd, mode, offset, len);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
    return size > most_bytes ? ENOMEM : REAL(posix_memalign)(memptr, alignment, size);
}

/* HDF5 calls the plain names and h5sluice the others. */
int PMPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    communicators++;
    return REAL(PMPI_Comm_dup)(comm, newcomm);
}

int PMPI_Comm_free(MPI_Comm *comm)
{
    communicators--;
    return REAL(PMPI_Comm_free)(comm);
}

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *newcomm)
{
    return PMPI_Comm_dup(comm, newcomm);
}

int MPI_Comm_free(MPI_Comm *comm)
{
    return PMPI_Comm_free(comm);
}

static int count_descriptors(void)
{
    int count = 0;

    for (int fd = 0; fd < 1024; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

struct held {
    int descriptors, communicators;
};

/* What FILES written and open files add. */
static struct held held_for_files(const char *name, const char *disable)
{
    enum { FILES = 6 };
    struct grid grids[FILES];
    const struct held before = {count_descriptors(), communicators};
    char text[64];

    for (int i = 0; i < FILES; i++) {
        snprintf(text, sizeof text, "%s%s-%d", name, disable, i);
        grids[i] = grid_create_with("H5SLUICE_DISABLE", disable, text, SMALL);
        grid_write_shared(&grids[i], grid_whole(&grids[i]), ROWS, 1);
    }
    const struct held added = {count_descriptors() - before.descriptors,
                               communicators - before.communicators};
    for (int i = 0; i < FILES; i++)
        grid_close(&grids[i]);
    return added;
}

static void open_files(const char *name)
{
    held_for_files("warm_up", "0");
    const struct held alone = held_for_files(name, "1");
    const struct held ours = held_for_files(name, "0");
    EXPECT(ours.descriptors == alone.descriptors);
    EXPECT(ours.communicators <= alone.communicators + 1);
}

static void lagging_size(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, SMALL);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    sizes_lag = true;
    grid_close(&grid);
    sizes_lag = false;
}

static off_t spare_bytes(const char *path)
{
    struct stat status;

    MPI_Barrier(MPI_COMM_WORLD);
    EXPECT(stat(path, &status) == 0);
    MPI_Barrier(MPI_COMM_WORLD);
    return status.st_blocks * 512 - status.st_size;
}

/* A flush truncates the file, which gives the space back, so the next write must set it aside again. */
static void space_is_given_back(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, SMALL);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    const char *home = getenv("HOME_OF_TEST");
    EXPECT(home && chdir("/") == 0);
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 3);
    EXPECT(chdir(home) == 0);
    EXPECT(spare_bytes(grid.path) > 16384);
    grid_close(&grid);
    EXPECT(spare_bytes(grid.path) < 16384);
}

static void renamed_while_open(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, SMALL);
    struct stat status;

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    if (grid.rank == 0)
        EXPECT(rename(grid.path, "moved.h5") == 0 && close(creat(grid.path, 0600)) == 0);
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 2);
    grid_close(&grid);
    if (grid.rank == 0)
        EXPECT(stat(grid.path, &status) == 0 && status.st_size == 0 && status.st_blocks == 0 &&
               rename("moved.h5", grid.path) == 0);
}

/* On tmpfs, setting space aside past the limit would raise SIGXFSZ. */
static void near_the_size_limit(const char *name)
{
    enum { LIMIT_BYTES = 96 << 10 };
    struct grid grid = grid_create(name, MPI_COMM_WORLD, SMALL);
    struct rlimit usual;

    EXPECT(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    EXPECT(setrlimit(RLIMIT_FSIZE, &(struct rlimit){LIMIT_BYTES, usual.rlim_max}) == 0);
    furthest_reserved = 0;
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    EXPECT(furthest_reserved == (grid.rank == 0 ? LIMIT_BYTES : 0));
    EXPECT(setrlimit(RLIMIT_FSIZE, &usual) == 0);
    grid_close(&grid);
}

static unsigned count_reservations(const char *name, const char *reserve)
{
    struct grid grid = grid_create_with("H5SLUICE_RESERVE", reserve, name, SMALL);

    reservations = 0;
    for (unsigned version = 1; version <= 3; version++)
        grid_write_shared(&grid, grid_whole(&grid), ROWS, version);
    grid_close(&grid);
    return reservations;
}

/* This is remembered for the rest of the process, so it comes last. */
static void reserving_is_optional(const char *name)
{
    EXPECT(count_reservations(name, "off") == 0);
    cannot_reserve = true;
    EXPECT(count_reservations(name, "on") == (rank_in(MPI_COMM_WORLD) == 0));
    EXPECT(count_reservations(name, "on") == 0);
}

/* At the default BUFFER, a round would hold all of a rank's 4 MiB. */
static void short_of_memory(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{2048, 1024}, {32, 1024}});

    most_bytes = grid.rank == 1 ? 600 << 10 : SIZE_MAX;
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_write_shared(&grid, (struct box){{1, 1}, {2000, 1000}}, COLUMNS, 2);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    most_bytes = SIZE_MAX;
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(open_files),         SCENARIO(lagging_size),        SCENARIO(space_is_given_back),
        SCENARIO(renamed_while_open), SCENARIO(near_the_size_limit), SCENARIO(reserving_is_optional),
        SCENARIO(short_of_memory),
    };
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
