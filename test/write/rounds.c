/* Writes that are large enough for several rounds and several threads, given a BUFFER of 4M. */
#include "scenarios.h"

static const struct grid_shape shape = {{1000, 1000}, {64, 64}};

/* Chunks that one rank writes whole, chunks that ranks share, and chunks merged with their old contents. */
static void rewritten(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    MUST(grid_write(&grid, grid.rank == 0 ? grid_whole(&grid) : (struct box){0}, 2));
    grid_note(&grid, grid_whole(&grid), 2);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    grid_write_shared(&grid, (struct box){{30, 30}, {940, 940}}, COLUMNS, 3);
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(rewritten)};

    /* Beside a preloaded sanitizer, a library that Debian's HDF5 loads hangs at a normal exit. */
    _Exit(scenarios_main(argc, argv, table, COUNT_OF(table)));
}
