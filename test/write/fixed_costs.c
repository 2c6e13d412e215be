/* What appending a small record costs, in counts of calls. */
#include "scenarios.h"

#include <dlfcn.h>

enum { RECORDS = 40, LENGTH = 128 };

static unsigned reductions, compressions;

/* h5sluice calls MPI by the PMPI_ names, and HDF5 does not. */
int PMPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm)
{
    reductions++;
    return MPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int compress2(void *out, unsigned long *out_bytes, const void *in, unsigned long bytes, int level)
{
    compressions++;
    return ((__typeof__(compress2) *)dlsym(RTLD_NEXT, "compress2"))(out, out_bytes, in, bytes, level);
}

static void append(struct grid *grid)
{
    grid_resize(grid, grid->extent[ROWS] + 1);
    grid_write_shared(grid, (struct box){{grid->extent[ROWS] - 1, 0}, {1, LENGTH}}, COLUMNS, 1);
}

/* The first record reserves disk space for the rest. Each then takes two to resize, and six to write. */
static void few_reductions(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, LENGTH}, {1, LENGTH}});

    append(&grid);
    reductions = 0;
    for (int record = 0; record < RECORDS; record++)
        append(&grid);
    EXPECT(reductions > 0 && reductions <= 8 * RECORDS);
    grid_close(&grid);
}

/* Before 1.10.9, HDF5 filters a chunk of fill values at each growth, whether or not it gains a chunk. */
static void growth_without_zlib(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{0, LENGTH}, {4, LENGTH}});

    compressions = 0;
    for (int record = 0; record < RECORDS; record++)
        append(&grid);
    EXPECT(compressions == 0);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(few_reductions), SCENARIO(growth_without_zlib)};
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
