/* report_cases CASE FILE [NAME]... writes in a way that the report has something to say about. */
#include "common.h"

#include <locale.h>

enum { CHUNK = 16384, MEBI = 1 << 20 };

static hid_t make_dataset(hid_t file, const char *name, hsize_t count, hsize_t chunk)
{
    hid_t space = MUST(H5Screate_simple(1, &count, NULL));
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    if (chunk) {
        MUST(H5Pset_chunk(creation, 1, &chunk));
        MUST(H5Pset_deflate(creation, 1));
    }
    hid_t dataset = MUST(H5Dcreate2(file, name, H5T_NATIVE_UCHAR, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Pclose(creation);
    H5Sclose(space);
    return dataset;
}

static herr_t write_bytes(hid_t dataset, hid_t transfer, hsize_t start, hsize_t count, bool noise)
{
    unsigned char *bytes = malloc(count + 1);
    hid_t memory = MUST(H5Screate_simple(1, &count, NULL)), space = MUST(H5Dget_space(dataset));

    for (hsize_t i = 0; i < count; i++)
        bytes[i] = noise ? random() : i % 7;
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL));
    herr_t result = H5Dwrite(dataset, H5T_NATIVE_UCHAR, memory, space, transfer, bytes);
    H5Sclose(space);
    H5Sclose(memory);
    free(bytes);
    return result;
}

/* Each rank writes `share` bytes, in `steps` collective calls. */
static void fill(hid_t file, MPI_Comm comm, const char *name, hsize_t share, hsize_t chunk, int steps,
                 bool noise)
{
    hid_t dataset = make_dataset(file, name, share * size_of(comm), chunk), transfer = collective_transfer();

    for (int step = 0; step < steps; step++)
        MUST(write_bytes(dataset, transfer, share * rank_in(comm) + share / steps * step, share / steps,
                         noise));
    H5Pclose(transfer);
    MUST(H5Dclose(dataset));
}

static void healthy(hid_t file)
{
    fill(file, MPI_COMM_WORLD, "packed", 4 * CHUNK, CHUNK, 2, false);
    fill(file, MPI_COMM_WORLD, "plain", 100, 0, 1, false);
    MUST(H5Dclose(make_dataset(file, "unwritten", CHUNK, CHUNK)));
}

static void troubled(hid_t file)
{
    int rank = rank_in(MPI_COMM_WORLD);
    fill(file, MPI_COMM_WORLD, "appended", CHUNK, CHUNK, 16, false);
    fill(file, MPI_COMM_WORLD, "tiny", 100 * 128, 128, 1, false);
    fill(file, MPI_COMM_WORLD, "noise", 2 * MEBI, MEBI, 1, true);

    hid_t lopsided = make_dataset(file, "lopsided", 8 * MEBI, MEBI), transfer = collective_transfer();
    MUST(write_bytes(lopsided, transfer, 0, rank == 0 ? 8 * MEBI : 0, false));
    H5Pclose(transfer);
    MUST(H5Dclose(lopsided));

    /* It fails unless writes are deferred. */
    hid_t alone = make_dataset(file, "alone", CHUNK, CHUNK);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    write_bytes(alone, H5P_DEFAULT, rank, 1, false);
    MUST(H5Dclose(alone));
}

/* Dataset i is written by the last i % size + 1 ranks, the odd ones going backwards. */
static void uneven(hid_t file)
{
    enum { DATASETS = 300 };
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    hid_t datasets[DATASETS];

    for (int i = 0; i < DATASETS; i++) {
        char name[16];
        snprintf(name, sizeof name, "%03d", i);
        datasets[i] = make_dataset(file, name, size, 0);
    }
    for (int turn = 0; turn < DATASETS; turn++) {
        int i = rank % 2 ? DATASETS - 1 - turn : turn;
        if (size - 1 - rank <= i % size)
            MUST(write_bytes(datasets[i], H5P_DEFAULT, rank, 1, false));
    }
    for (int i = 0; i < DATASETS; i++)
        MUST(H5Dclose(datasets[i]));
}

/* Written first and named later, as h5py's file[name] = values does. Only one rank writes each. */
static void anonymous(hid_t file)
{
    hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){CHUNK}, NULL));

    for (int i = 0; i < size_of(MPI_COMM_WORLD); i++) {
        hid_t dataset = MUST(H5Dcreate_anon(file, H5T_NATIVE_UCHAR, space, H5P_DEFAULT, H5P_DEFAULT));
        if (i == rank_in(MPI_COMM_WORLD))
            MUST(write_bytes(dataset, H5P_DEFAULT, 0, CHUNK / 2, false));
        MUST(H5Olink(dataset, file, (char[]){(char)('0' + i), '\0'}, H5P_DEFAULT, H5P_DEFAULT));
        MUST(H5Dclose(dataset));
    }
    H5Sclose(space);
}

/* Every rank closes files of its own at the same time. */
static void file_per_rank(const char *stem)
{
    for (int i = 0; i < 5; i++) {
        char path[4096];
        snprintf(path, sizeof path, "%s.%d.%d", stem, rank_in(MPI_COMM_WORLD), i);
        hid_t file = create_file(path, MPI_COMM_SELF);
        fill(file, MPI_COMM_SELF, "packed", CHUNK, CHUNK, 1, false);
        MUST(H5Fclose(file));
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    EXPECT(setlocale(LC_ALL, ""));
    srandom(rank_in(MPI_COMM_WORLD) + 1);
    if (strcmp(argv[1], "file-per-rank") == 0)
        file_per_rank(argv[2]);

    hid_t file = create_file(argv[2], MPI_COMM_WORLD);
    if (strcmp(argv[1], "healthy") == 0)
        healthy(file);
    if (strcmp(argv[1], "troubled") == 0)
        troubled(file);
    if (strcmp(argv[1], "anonymous") == 0)
        anonymous(file);
    if (strcmp(argv[1], "uneven") == 0)
        uneven(file);
    for (int i = 3; i < argc; i++)
        fill(file, MPI_COMM_WORLD, argv[i], 100 * 128, 128, 1, false);
    MUST(H5Fclose(file));

    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("%.1f\n", 0.5);
    MPI_Finalize();
    return 0;
}
