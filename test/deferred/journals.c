/* Deferred writes in hard times. Each scenario needs a job of its own, with H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <linux/capability.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static const struct grid_shape shape = {{20, 48}, {8, 16}};

static void killed(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_GLOBAL));
    MUST(grid_write(&grid, box_part(grid_whole(&grid), ROWS, grid.rank, grid.ranks), 2));
    grid_leave(&grid);
    MPI_Barrier(MPI_COMM_WORLD);
    raise(SIGKILL);
}

static void restarted(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    /* Only the model of the new grid is wanted. */
    grid_close_file(&grid);
    strcpy(grid.name, "killed");
    strcpy(grid.path, "killed.h5");
    grid_open(&grid);
    grid_note(&grid, grid_whole(&grid), 2);
    grid_expect(&grid, H5P_DEFAULT);
    MPI_Barrier(grid.comm);
    grid_write_shared(&grid, (struct box){{2, 2}, {3, 30}}, COLUMNS, 3);
    grid_close(&grid);
}

/* Root ignores the permissions of a directory until it gives up its capabilities. */
static void obey_permissions(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};

    EXPECT(syscall(SYS_capset, &header, none) == 0);
}

static void unwritable_directory(const char *name)
{
    obey_permissions();
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    grid_close_file(&grid);
    MPI_Barrier(grid.comm);
    EXPECT(chmod(".", 0500) == 0 && mkdir("probe", 0700) != 0);
    grid_open(&grid);
    grid_write_shared(&grid, (struct box){{1, 0}, {18, 45}}, COLUMNS, 1);
    MPI_Barrier(grid.comm);
    grid_expect(&grid, H5P_DEFAULT);
    grid_close_file(&grid);
    MPI_Barrier(grid.comm);
    EXPECT(chmod(".", 0700) == 0);
    grid_leave(&grid);
}

static long status_kib(const char *format)
{
    FILE *status = fopen("/proc/self/status", "r");
    char line[256];
    long kib = 0;

    while (fgets(line, sizeof line, status) && sscanf(line, format, &kib) != 1)
        continue;
    fclose(status);
    return kib;
}

static long peak_kib(void)
{
    return status_kib("VmHWM: %ld");
}

static void set_checksum(hid_t creation)
{
    MUST(H5Pset_fletcher32(creation));
}

/* Writes 128 MiB a rank, a row at a time, in chunks that no rank fills; prints how far the peak grew. */
static void much_pending(const char *name)
{
    struct grid_shape large = {{2048, 16384 * size_of(MPI_COMM_WORLD)},
                               {4, 16384 * size_of(MPI_COMM_WORLD)},
                               .set_pipeline = set_checksum};
    struct grid grid = grid_create(name, MPI_COMM_WORLD, large);
    long before = peak_kib();

    for (hsize_t row = 0; row < grid.extent[ROWS]; row++)
        MUST(grid_write(&grid, (struct box){{row, 16384 * grid.rank}, {1, 16384}}, 4));
    grid_close_file(&grid);
    printf("grew %ld KiB\n", peak_kib() - before);
    if (grid.rank == 0)
        grid_note(&grid, grid_whole(&grid), 4);
    grid_leave(&grid);
}

/* Writes a chunk of 1 MiB to each of many open files; prints how far the memory in use grew. */
static void many_files(const char *name)
{
    static struct grid grids[30];
    const struct grid_shape one_chunk = {{256, 1024}, {256, 1024}, .set_pipeline = set_checksum};
    char own_name[64];

    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        snprintf(own_name, sizeof own_name, "%s_%zu", name, i);
        grids[i] = grid_create(own_name, MPI_COMM_WORLD, one_chunk);
        grid_note(&grids[i], grid_whole(&grids[i]), 1);
    }
    long before = status_kib("VmRSS: %ld");
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        MUST(grid_write(&grids[i], grid_whole(&grids[i]), 1));
    printf("grew %ld KiB\n", status_kib("VmRSS: %ld") - before);
    for (size_t i = 0; i < COUNT_OF(grids); i++)
        grid_close(&grids[i]);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(killed),       SCENARIO(restarted),  SCENARIO(unwritable_directory),
        SCENARIO(much_pending), SCENARIO(many_files),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
