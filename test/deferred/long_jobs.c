/* What must stay bounded however long a job runs. Needs H5SLUICE_DEFER=1. */
#include "scenarios.h"

#include <glob.h>
#include <sys/stat.h>

static size_t count_paths(const char *pattern, off_t *largest_bytes)
{
    struct stat status;
    glob_t found = {0};

    glob(pattern, 0, NULL, &found);
    const size_t count = found.gl_pathc;
    for (size_t i = 0; i < count && largest_bytes; i++)
        if (stat(found.gl_pathv[i], &status) == 0 && status.st_size > *largest_bytes)
            *largest_bytes = status.st_size;
    globfree(&found);
    return count;
}

/* Each rank's part of a row takes about 2 KiB, so without the limit its journal would reach 400 KiB. */
static void journal_limit(const char *name)
{
    struct grid grid =
        grid_create_with("H5SLUICE_JOURNAL_LIMIT", "32K", name, (struct grid_shape){{200, 1000}, {8, 1000}});
    off_t largest_bytes = 0;

    for (hsize_t row = 0; row < 200; row++) {
        grid_write_shared(&grid, (struct box){{row, 0}, {1, 1000}}, COLUMNS, 1);
        count_paths("journal_limit.h5.h5sluice/*/*.data", &largest_bytes);
    }
    EXPECT(largest_bytes > 16 << 10 && largest_bytes < 40 << 10);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    EXPECT(count_paths("journal_limit.h5.h5sluice/*/*", NULL) == 1);
    grid_close(&grid);
}

static void descriptors_of_many_files(const char *name)
{
    enum { FILES = 30, SHARED_BY_JOURNALS = 16 };
    static struct grid grids[FILES];
    char numbered[64];

    for (int i = 0; i < FILES; i++) {
        snprintf(numbered, sizeof numbered, "%s%d", name, i);
        grids[i] = grid_create(numbered, MPI_COMM_WORLD, (struct grid_shape){{20, 48}, {8, 16}});
    }
    const size_t before = count_paths("/proc/self/fd/*", NULL);
    for (int i = 0; i < FILES; i++) {
        grid_write_shared(&grids[i], grid_whole(&grids[i]), COLUMNS, 1);
        grid_expect(&grids[i], grids[i].transfer);
    }
    EXPECT(count_paths("/proc/self/fd/*", NULL) <= before + SHARED_BY_JOURNALS);
    for (int i = 0; i < FILES; i++)
        grid_close(&grids[i]);
}

/* Each answer must be the one that the file gives once it is flushed, and a late one must cost no more. */
static void size_after_each_append(const char *name)
{
    enum { STEPS = 600 };
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{STEPS, 400}, {4, 400}});
    unsigned long long thirds[3] = {0};
    hsize_t bytes = 0;

    for (hsize_t row = 0; row < STEPS; row++) {
        grid_write_shared(&grid, (struct box){{row, 0}, {1, 400}}, COLUMNS, 1);
        const unsigned long long before = bytes_read_so_far();
        bytes = H5Dget_storage_size(grid.dataset);
        thirds[row * 3 / STEPS] += bytes_read_so_far() - before;
    }
    EXPECT(thirds[2] < thirds[1] * 5 / 4);
    MUST(H5Fflush(grid.file, H5F_SCOPE_LOCAL));
    EXPECT(bytes == H5Dget_storage_size(grid.dataset));
    grid_close(&grid);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(journal_limit),
        SCENARIO(descriptors_of_many_files),
        SCENARIO(size_after_each_append),
    };
    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
