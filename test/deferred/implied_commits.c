/* Calls that neither flush nor close by their names, yet need the writes in the file. Run with
 * H5SLUICE_DEFER=1. */
#include "scenarios.h"

static const struct grid_shape shape = {{20, 48}, {8, 16}};
static const struct box most = {{1, 0}, {18, 45}};

/* Closes the grid, and has its model checked against a file of these bytes instead. */
static void leave_copy(struct grid *grid, const void *bytes, size_t count)
{
    grid_close_file(grid);
    snprintf(grid->path, sizeof grid->path, "%s.copy", grid->name);
    if (grid->rank == 0) {
        FILE *copy = fopen(grid->path, "wb");
        EXPECT(copy && fwrite(bytes, 1, count, copy) == count && fclose(copy) == 0);
    }
    grid_leave(grid);
}

static void leave_image(struct grid *grid)
{
    size_t bytes = grid->rank == 0 ? MUST(H5Fget_file_image(grid->file, NULL, 0)) : 0;
    void *image = allocate(bytes);

    if (grid->rank == 0)
        EXPECT(H5Fget_file_image(grid->file, image, bytes) == (ssize_t)bytes);
    leave_copy(grid, image, bytes);
    free(image);
}

/* On several ranks the call may be local, so it cannot commit. */
static void image(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    grid_write_shared(&grid, most, COLUMNS, 1);
    if (grid.ranks > 1) {
        if (grid.rank == 0) {
            QUIETLY(EXPECT(grid_try(&grid, H5Fget_file_image(grid.file, NULL, 0)) < 0))
            EXPECT(strstr(grid.errors, "H5Fflush"));
        }
        MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    }
    leave_image(&grid);
}

/* An image is refused while writes are pending, but only on several ranks: these two need several. */

static void reopened_handle_closed(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);
    hid_t second = MUST(H5Freopen(grid.file));

    grid_write_shared(&grid, most, COLUMNS, 1);
    MUST(H5Fclose(second));
    leave_image(&grid);
}

static void swmr_started(const char *name)
{
    hid_t file = create_file_in_format("swmr.h5", MPI_COMM_WORLD, H5F_LIBVER_LATEST);
    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, shape);

    grid_write_shared(&grid, most, COLUMNS, 1);
    MUST(H5Fstart_swmr_write(file));
    if (grid.rank == 0)
        MUST(H5Fget_file_image(file, NULL, 0));
    grid_close(&grid);
}

static void set_own_filter(hid_t creation)
{
    own_filters_add(creation, FILTER_TRAILER, 7);
}

static void filter_unregistered(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD,
                                   (struct grid_shape){{20, 48}, {8, 16}, .set_pipeline = set_own_filter});

    grid_write_shared(&grid, most, COLUMNS, 1);
    MUST(H5Dclose(grid.dataset));
    MUST(H5Zunregister(FILTER_TRAILER));
    MUST(H5Fclose(grid.file));
    own_filters_register();
    grid_leave(&grid);
}

static void set_unfiltered_edges(hid_t creation)
{
    MUST(H5Pset_deflate(creation, 4));
    MUST(H5Pset_chunk_opts(creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));
}

/* The older format has no unfiltered edges, so the conversion filters those that it finds. */
static void format_converted(const char *name)
{
    hid_t file = create_file_in_format("converted.h5", MPI_COMM_WORLD, H5F_LIBVER_V110);
    struct grid grid =
        grid_create_in(file, name, MPI_COMM_WORLD,
                       (struct grid_shape){{20, 48}, {8, 16}, .set_pipeline = set_unfiltered_edges});

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    MUST(H5Dformat_convert(grid.dataset));
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(image),
        SCENARIO(reopened_handle_closed),
        SCENARIO(swmr_started),
        SCENARIO(filter_unregistered),
        SCENARIO(format_converted),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
