/* Long journals apply in order, and reads and commits keep their cost. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

static const struct grid_shape shape = {{20, 48}, {8, 16}};

static struct box element(hsize_t row, hsize_t column)
{
    return (struct box){{row, column}, {1, 1}};
}

/*
 * Ranks take turns to write thousands of single elements, most of them over one another's. With the least
 * BUFFER a window holds fewer than 2,000 pieces, and the index outgrows the readers' filters.
 */
static void write_in_turns(const char *name, struct grid_shape tiling)
{
    struct grid grid = grid_create_with("H5SLUICE_BUFFER", "1", name, tiling);
    uint64_t draw = 0;

    for (unsigned turn = 1; turn <= 4 * (unsigned)grid.ranks; turn++) {
        const bool mine = (int)turn % grid.ranks == grid.rank;
        for (int i = 0; i < 1000; i++) {
            struct box box = element(scramble(++draw) % grid.extent[ROWS], 0);
            box.start[COLUMNS] = scramble(++draw) % grid.extent[COLUMNS];
            grid_note(&grid, box, turn);
            if (mine)
                MUST(grid_write(&grid, box, turn));
            if (mine && i % 100 == 0)
                EXPECT(grid_holds(&grid, box, turn));
        }
        MPI_Barrier(grid.comm);
        if (turn == 2) {
            grid_write_shared(&grid, (struct box){{0, 0}, {16, grid.extent[COLUMNS]}}, ROWS, 50);
            MPI_Barrier(grid.comm);
        }
    }
    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void windows_within_a_chunk(const char *name)
{
    write_in_turns(name, (struct grid_shape){{60, 64}, {64, 64}});
}

static void windows_across_chunks(const char *name)
{
    write_in_turns(name, (struct grid_shape){{61, 63}, {2, 3}});
}

/* A read of one chunk goes on from the last such read, while other ranks add pieces at their own pace. */
static void reads_between_writes(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{30, 48}, {32, 48}});

    for (unsigned version = 1; version <= 3; version++) {
        const struct box own = box_part(grid_whole(&grid), ROWS, grid.rank, grid.ranks);
        for (hsize_t row = own.start[ROWS]; row < own.start[ROWS] + own.count[ROWS]; row++)
            for (hsize_t column = 0; column < grid.extent[COLUMNS]; column++) {
                MUST(grid_write(&grid, element(row, column), version));
                EXPECT(grid_holds(&grid, (struct box){{row, 0}, {1, column + 1}}, version));
            }
        grid_note(&grid, grid_whole(&grid), version);
        MPI_Barrier(grid.comm);
        grid_expect(&grid, H5P_DEFAULT);
        MPI_Barrier(grid.comm);
        if (version == 2)
            grid_resize(&grid, 32);
    }
    grid_close(&grid);
}

/* Each step, the ranks write a row of the grid between them and then read all of it. With the least BUFFER,
 * as with very many ranks, the readers' filters are merged early. */
static void step_and_read(const char *name, hsize_t columns, unsigned steps, bool appending)
{
    const struct grid_shape tiling = {{steps, columns}, {4, 8}};
    struct grid grid = grid_create_with("H5SLUICE_BUFFER", appending ? "64M" : "1", name, tiling);
    uint64_t costs[4] = {0};

    for (unsigned step = 0; step < steps; step++) {
        const struct box row = {{appending ? step : 0, 0}, {1, columns}};
        grid_write_shared(&grid, row, COLUMNS, step + 1);
        MPI_Barrier(grid.comm);
        const uint64_t before = bytes_read_so_far();
        EXPECT(grid_holds(&grid, row, step + 1));
        if (appending)
            EXPECT(grid_holds(&grid, (struct box){{0, 0}, {1, columns}}, 1));
        costs[4 * step / steps] += bytes_read_so_far() - before;
        MPI_Barrier(grid.comm);
    }
    EXPECT(costs[3] < costs[1] + costs[1] / 2);
    grid_close(&grid);
}

static void reads_of_overwritten_rows_keep_their_cost(const char *name)
{
    step_and_read(name, 200, 600, false);
}

static void wide_reads_of_appended_rows_keep_their_cost(const char *name)
{
    step_and_read(name, 600, 160, true);
}

static void commits_of_overwritten_rows_are_linear(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_BUFFER", "1", name, (struct grid_shape){{4, 32}, {4, 8}});
    uint64_t costs[2];

    for (unsigned i = 0; i < 2; i++) {
        for (unsigned step = 0; step < (i ? 16000 : 4000); step++)
            grid_write_shared(&grid, (struct box){{step % 3, 0}, {1, 32}}, COLUMNS, step + 1);
        const uint64_t before = bytes_read_so_far();
        MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
        costs[i] = bytes_read_so_far() - before;
    }
    EXPECT(costs[1] < 7 * costs[0]);
    grid_close(&grid);
}

/* Boxes of any size, old and new, over a file that holds data: some reads need only the newest pieces. */
static void reads_of_a_long_history(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    uint64_t draw = 0;

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    for (unsigned version = 2; version < 1500; version++) {
        struct box box;
        for (enum axis axis = ROWS; axis <= COLUMNS; axis++) {
            box.start[axis] = scramble(++draw) % grid.extent[axis];
            box.count[axis] = 1 + scramble(++draw) % (grid.extent[axis] - box.start[axis]);
        }
        grid_note(&grid, box, version);
        if ((int)(version % grid.ranks) == grid.rank) {
            MUST(grid_write(&grid, box, version));
            EXPECT(grid_holds(&grid, box, version));
            if (version % 10 == 0)
                grid_expect(&grid, H5P_DEFAULT);
        }
        MPI_Barrier(grid.comm);
    }
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(windows_within_a_chunk),
        SCENARIO(windows_across_chunks),
        SCENARIO(reads_between_writes),
        SCENARIO(reads_of_overwritten_rows_keep_their_cost),
        SCENARIO(wide_reads_of_appended_rows_keep_their_cost),
        SCENARIO(commits_of_overwritten_rows_are_linear),
        SCENARIO(reads_of_a_long_history),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
