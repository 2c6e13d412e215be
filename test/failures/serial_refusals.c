/*
 * Makes bad writes and reads in a serial file, and prints the outcome of each and a digest of what the
 * dataset then holds. Under SERIAL and READS all that must be as on HDF5 alone.
 */
#include "grid.h"

/* Whole chunks of this size are worth h5sluice's threads. */
enum { SIDE = 512, CHUNK_ROWS = 128, ELEMENTS = SIDE * SIDE };

struct call {
    const char *name;
    hid_t type, memory_space, file_space;
    bool has_no_buffer;
};

static int values[2 * ELEMENTS];

static void fill(unsigned version)
{
    for (size_t i = 0; i < COUNT_OF(values); i++)
        values[i] = grid_value(version, i / SIDE, i % SIDE);
}

static void tell(const char *what, const char *name, herr_t result, hid_t dataset)
{
    uint64_t digest = 0;
    const bool is_readable = H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;

    for (size_t i = 0; is_readable && i < ELEMENTS; i++)
        digest = digest * 31 + (unsigned)values[i];
    printf("%s %s: %s, readable %d, digest %llx\n", what, name, result < 0 ? "fails" : "succeeds",
           is_readable, (unsigned long long)digest);
}

static void make(const struct call *call, hid_t dataset)
{
    static unsigned version;
    int *buffer = call->has_no_buffer ? NULL : values;

    fill(++version);
    tell("write", call->name,
         H5Dwrite(dataset, call->type, call->memory_space, call->file_space, H5P_DEFAULT, buffer), dataset);
    tell("read", call->name,
         H5Dread(dataset, call->type, call->memory_space, call->file_space, H5P_DEFAULT, buffer), dataset);
}

static hid_t rows(hsize_t first, hsize_t count)
{
    const hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){SIDE, SIDE}, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, (hsize_t[]){count, SIDE},
                             NULL));
    return space;
}

static void pass_bad_arguments(hid_t dataset)
{
    const struct call calls[] = {
        {"no_buffer", H5T_NATIVE_INT, H5S_ALL, H5S_ALL, true},
        {"not_a_type", H5I_INVALID_HID, H5S_ALL, H5S_ALL},
        {"no_conversion", H5T_C_S1, H5S_ALL, H5S_ALL},
        {"not_a_space", H5T_NATIVE_INT, H5S_ALL, H5T_NATIVE_INT},
        {"counts_differ", H5T_NATIVE_INT, rows(0, SIDE - 1), H5S_ALL},
        {"beyond_the_extent", H5T_NATIVE_INT, rows(0, SIDE), rows(CHUNK_ROWS, SIDE)},
        {"beyond_the_buffer", H5T_NATIVE_INT, rows(CHUNK_ROWS, SIDE), rows(0, SIDE)},
    };

    for (size_t i = 0; i < COUNT_OF(calls); i++)
        make(&calls[i], dataset);
}

/* Only a write that replaces the chunk can succeed, and it mends the dataset. */
static void damage_a_chunk(hid_t dataset)
{
    const hid_t part = rows(1, SIDE - 2), all = rows(0, SIDE);

    MUST(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){0, 0}, sizeof "damage", "damage"));
    tell("read", "damaged", H5Dread(dataset, H5T_NATIVE_INT, part, part, H5P_DEFAULT, values), dataset);
    tell("write", "damaged", H5Dwrite(dataset, H5T_NATIVE_INT, part, part, H5P_DEFAULT, values), dataset);
    make(&(struct call){"replaced", H5T_NATIVE_INT, all, all}, dataset);
}

int main(int argc, char **argv)
{
    const struct call good = {"good", H5T_NATIVE_INT, H5S_ALL, H5S_ALL};

    MPI_Init(&argc, &argv);
    MUST(H5Eset_auto2(H5E_DEFAULT, NULL, NULL));
    hid_t file = MUST(H5Fcreate("refusals.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    const hid_t creation = grid_creation_list((struct grid_shape){.chunk = {CHUNK_ROWS, SIDE}});
    hid_t dataset =
        MUST(H5Dcreate2(file, "d", H5T_NATIVE_INT, rows(0, SIDE), H5P_DEFAULT, creation, H5P_DEFAULT));

    make(&good, dataset);
    pass_bad_arguments(dataset);
    damage_a_chunk(dataset);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));

    file = MUST(H5Fopen("refusals.h5", H5F_ACC_RDONLY, H5P_DEFAULT));
    dataset = MUST(H5Dopen2(file, "d", H5P_DEFAULT));
    make(&(struct call){"read_only", H5T_NATIVE_INT, H5S_ALL, H5S_ALL}, dataset);
    pass_bad_arguments(dataset);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    MPI_Finalize();
    return 0;
}
