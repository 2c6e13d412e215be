/* LZ4 datasets that pass between h5sluice and a program that has only the plugin. */
#include "scenarios.h"

enum { FILTER_LZ4 = 32004 };

static unsigned block_bytes;

static void set_lz4(hid_t creation)
{
    MUST(H5Pset_shuffle(creation));
    MUST(H5Pset_filter(creation, FILTER_LZ4, H5Z_FLAG_MANDATORY, 1, &block_bytes));
}

/* One block for a chunk, and many, of which the noisy ones are stored as they are. */
static void for_each_block_size(hid_t file, MPI_Comm comm, void (*use)(struct grid *))
{
    static const unsigned sizes[] = {0, 100, 4096};

    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        char name[32];

        block_bytes = sizes[i];
        snprintf(name, sizeof name, "blocks_of_%u", block_bytes);
        struct grid grid =
            grid_create_in(file, name, comm, (struct grid_shape){{70, 90}, {32, 64}, false, set_lz4});
        use(&grid);
        MUST(H5Dclose(grid.dataset));
        grid_leave(&grid);
    }
    MUST(H5Fclose(file));
}

static void fill(struct grid *grid)
{
    if (grid->comm == MPI_COMM_SELF)
        MUST(H5Pset_dxpl_mpio(grid->transfer, H5FD_MPIO_INDEPENDENT));
    grid_write_shared(grid, grid_whole(grid), COLUMNS, 3);
}

static void created_serially(const char *name)
{
    (void)name;
    for_each_block_size(MUST(H5Fcreate("lz4.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)), MPI_COMM_SELF,
                        fill);
}

/* The new grid lends its model to its namesake in the serial program's file. */
static void continue_namesake(struct grid *grid)
{
    hid_t own_file = grid->file, own_dataset = grid->dataset;

    strcpy(grid->path, "lz4.h5");
    grid_open(grid);
    grid_note(grid, grid_whole(grid), 3);
    grid_expect(grid, H5P_DEFAULT);
    grid_write_shared(grid, (struct box){{5, 7}, {60, 80}}, COLUMNS, 7);
    grid_close_file(grid);
    grid->file = own_file;
    grid->dataset = own_dataset;
}

static void continued(const char *name)
{
    (void)name;
    for_each_block_size(create_file("models.h5", MPI_COMM_WORLD), MPI_COMM_WORLD, continue_namesake);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {SCENARIO(created_serially), SCENARIO(continued)};

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
