/* HDF5 refuses to read a dataset that has neither a fill value nor a chunk. A pending chunk has to count. */
#include "common.h"

enum { CHUNK = 8, RANKS = 2, EXTENT = (RANKS + 1) * CHUNK, UNTOUCHED = -77 };

static void read_from(hsize_t start, int *values, hid_t dataset, hid_t transfer)
{
    const hid_t space = MUST(H5Dget_space(dataset));

    for (int i = 0; i < EXTENT; i++)
        values[i] = UNTOUCHED;
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &(hsize_t){EXTENT - start}, NULL));
    MUST(H5Dread(dataset, H5T_NATIVE_INT, space, space, transfer, values));
    H5Sclose(space);
}

/* Each rank writes half of a chunk, and the last chunk is never written. */
int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    const hsize_t start = (hsize_t)rank_in(MPI_COMM_WORLD) * CHUNK, count = CHUNK / 2;
    const hid_t creation = H5Pcreate(H5P_DATASET_CREATE), together = collective_transfer();
    const hid_t file = MUST(H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, mpio_access(MPI_COMM_WORLD)));
    const hid_t in_file = H5Screate_simple(1, &(hsize_t){EXTENT}, NULL);
    int jointly[EXTENT], alone[EXTENT], last[EXTENT], stored[EXTENT];

    MUST(H5Pset_chunk(creation, 1, &(hsize_t){CHUNK}));
    MUST(H5Pset_deflate(creation, 1));
    MUST(H5Pset_fill_value(creation, H5T_NATIVE_INT, NULL));
    const hid_t dataset =
        MUST(H5Dcreate2(file, "values", H5T_NATIVE_INT, in_file, H5P_DEFAULT, creation, H5P_DEFAULT));
    MUST(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, &start, NULL, &count, NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5Screate_simple(1, &count, NULL), in_file, together,
                  (int[]){1, 2, 3, 4}));
    read_from(0, jointly, dataset, together);
    read_from(0, alone, dataset, H5P_DEFAULT);
    read_from(EXTENT - 1, last, dataset, H5P_DEFAULT);

    MUST(H5Fflush(file, H5F_SCOPE_GLOBAL));
    read_from(0, stored, dataset, H5P_DEFAULT);
    EXPECT(stored[0] == 1 && stored[CHUNK + 3] == 4 && last[EXTENT - 1] == stored[EXTENT - 1]);
    EXPECT(memcmp(jointly, stored, sizeof stored) == 0 && memcmp(alone, stored, sizeof stored) == 0);
    MUST(H5Dclose(dataset));
    MUST(H5Fclose(file));
    MPI_Finalize();
    return 0;
}
