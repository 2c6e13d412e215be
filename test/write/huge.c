/* huge write|check FILE: rank 0 writes 2.5 GiB of noise in one call, so the stored bytes pass 2 GiB too. */
#include "common.h"

static const hsize_t elements = (5ull << 29) / sizeof(uint64_t), chunk = 1 << 20;

static void write_file(const char *path)
{
    hid_t file = create_file(path, MPI_COMM_WORLD), space = MUST(H5Screate_simple(1, &elements, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE)), transfer = collective_transfer();
    bool writes = rank_in(MPI_COMM_WORLD) == 0;
    uint64_t *values = allocate(writes ? elements * sizeof *values : 0);

    MUST(H5Pset_chunk(creation, 1, &chunk));
    MUST(H5Pset_fletcher32(creation));
    hid_t dataset =
        MUST(H5Dcreate2(file, "huge", H5T_NATIVE_UINT64, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    for (hsize_t i = 0; writes && i < elements; i++)
        values[i] = scramble(i);
    if (!writes)
        MUST(H5Sselect_none(space));
    MUST(H5Dwrite(dataset, H5T_NATIVE_UINT64, space, space, transfer, values));
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    free(values);
}

static void check_file(const char *path)
{
    hid_t file = MUST(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT)),
          dataset = MUST(H5Dopen2(file, "huge", H5P_DEFAULT));
    uint64_t *values = allocate(elements * sizeof *values);

    MUST(H5Dread(dataset, H5T_NATIVE_UINT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    for (hsize_t i = 0; i < elements; i++)
        EXPECT(values[i] == scramble(i));
    H5Dclose(dataset);
    H5Fclose(file);
    free(values);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    (strcmp(argv[1], "write") == 0 ? write_file : check_file)(argv[2]);
    MPI_Finalize();
    return 0;
}
