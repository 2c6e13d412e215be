/* A bad argument on one rank fails the write on all, and the dataset stays usable. */
#include "last_rank_at_fault.h"

static void write_with(const char *name, hid_t type, hid_t memory_space, hid_t file_space, bool has_buffer,
                       const char *cause)
{
    struct grid grid = begin(name);
    const void *buffer = has_buffer ? grid.model : NULL;

    expect_failure(&grid,
                   at_fault(&grid) ? grid_try(&grid, H5Dwrite(grid.dataset, type, memory_space, file_space,
                                                              grid.transfer, buffer))
                                   : write_my_part(&grid, 2),
                   cause);
}

static void no_buffer(const char *name)
{
    write_with(name, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, false, "buffer");
}

static void not_a_type(const char *name)
{
    write_with(name, H5I_INVALID_HID, H5S_ALL, H5S_ALL, true, "type");
}

static void no_conversion(const char *name)
{
    write_with(name, H5T_C_S1, H5S_ALL, H5S_ALL, true, "conver");
}

static void not_a_space(const char *name)
{
    write_with(name, H5T_NATIVE_INT, H5S_ALL, H5T_NATIVE_INT, true, "space");
}

static void counts_differ(const char *name)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){7}, NULL));

    write_with(name, H5T_NATIVE_INT, space, H5S_ALL, true, "elements");
    H5Sclose(space);
}

static void beyond_the_extent(const char *name)
{
    struct grid grid = begin(name);

    expect_failure(&grid,
                   at_fault(&grid) ? grid_write(&grid, (struct box){{19, 0}, {2, 4}}, 2)
                                   : write_my_part(&grid, 2),
                   "outside");
}

/* A dataspace from before a shrink: the selection fits it, but not the dataset. */
static void stale_dataspace(const char *name)
{
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){40, 48}, NULL));
    hid_t memory_space = MUST(H5Screate_simple(1, (hsize_t[]){4}, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){30, 0}, NULL, (hsize_t[]){1, 4}, NULL));
    write_with(name, H5T_NATIVE_INT, memory_space, space, true, "extent");
    H5Sclose(space);
    H5Sclose(memory_space);
}

static void unlimited_selection(const char *name)
{
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){20, 48}, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){0, 0}, (hsize_t[]){2, 1},
                             (hsize_t[]){H5S_UNLIMITED, 1}, NULL));
    write_with(name, H5T_NATIVE_INT, space, space, true, "unlimited");
    H5Sclose(space);
}

static void wrong_dimensions(const char *name)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){7}, NULL));

    write_with(name, H5T_NATIVE_INT, space, space, true, "dimension");
    H5Sclose(space);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(no_buffer),       SCENARIO(not_a_type),          SCENARIO(no_conversion),
        SCENARIO(not_a_space),     SCENARIO(counts_differ),       SCENARIO(beyond_the_extent),
        SCENARIO(stale_dataspace), SCENARIO(unlimited_selection), SCENARIO(wrong_dimensions),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
