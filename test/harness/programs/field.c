/*
 * The main job in small: field FILE... writes /field, whose element i is i, to each file. The ranks
 * share chunks, and a second write completes chunks that the first began. HDF5 is shut down after each file.
 */
#include "common.h"

enum { ROWS = 128, COLUMNS = 300, FIRST_ROWS = 40 };

static void write_rows(hid_t dataset, hsize_t first_row, hsize_t rows)
{
    static int values[ROWS * COLUMNS];
    hsize_t rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    hsize_t start[] = {first_row, COLUMNS * rank / size};
    hsize_t count[] = {rows, COLUMNS * (rank + 1) / size - start[1]};
    hid_t space = MUST(H5Dget_space(dataset)), transfer = collective_transfer();

    for (int i = 0; i < ROWS * COLUMNS; i++)
        values[i] = i;
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, transfer, values));
    H5Pclose(transfer);
    H5Sclose(space);
}

static void write_file(const char *path)
{
    hid_t file = create_file(path, MPI_COMM_WORLD);
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_chunk(creation, 2, (hsize_t[]){32, 128}));
    MUST(H5Pset_shuffle(creation));
#ifdef FILTER
    MUST(H5Pset_filter(creation, FILTER, H5Z_FLAG_MANDATORY, 0, NULL));
#else
    MUST(H5Pset_deflate(creation, 4));
#endif
    hid_t dataset =
        MUST(H5Dcreate2(file, "field", H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    write_rows(dataset, 0, FIRST_ROWS);
    write_rows(dataset, FIRST_ROWS, ROWS - FIRST_ROWS);
    MUST(H5Dclose(dataset));
    H5Pclose(creation);
    H5Sclose(space);
    MUST(H5Fclose(file));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        write_file(argv[i]);
        MUST(H5close());
    }
    MPI_Finalize();
    return 0;
}
