/*
 * compress_split STEP...: a program that transfers its own chunks of about 9 MiB, in out.h5.
 * Its datasets differ only in that chunk, and H5SLUICE_COMPRESS stores them all alike.
 */
#include "common.h"

enum { EXTENT = 4000, COLUMNS = 1000, TALL = 2640, SHORT = 2400 };

static const struct {
    const char *name;
    int rows;
} datasets[] = {{"short", SHORT}, {"tall", TALL}, {"copy", SHORT}};

static int rank, size;
static int chunk[TALL * COLUMNS + 1];

/* Element i becomes i + excess. The second chunk reaches past the extent. */
static void write_chunks(hid_t dataset, int rows, int excess)
{
    for (int row = rank * rows; row < EXTENT; row += size * rows) {
        for (int i = 0; i < rows * COLUMNS; i++)
            chunk[i] = row * COLUMNS + i + excess;
        MUST(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, (hsize_t[]){row, 0}, sizeof(int) * rows * COLUMNS,
                            chunk));
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

/* The last rank alone reads. */
static void check_chunks(hid_t dataset, int rows, int excess)
{
    const size_t count = (size_t)rows * COLUMNS;
    hsize_t shape[2], bytes;
    uint32_t mask;

    for (int row = 0; row < EXTENT && rank == size - 1; row += rows) {
        MUST(H5Dget_chunk_storage_size(dataset, (hsize_t[]){row, 0}, &bytes));
        EXPECT(bytes == count * sizeof(int));
        chunk[count] = -1;
        MUST(read_chunk(dataset, (hsize_t[]){row, 0}, &mask, chunk, bytes));
        EXPECT(mask == 0 && chunk[count] == -1);
        for (int i = 0; i < rows * COLUMNS && row * COLUMNS + i < EXTENT * COLUMNS; i++)
            EXPECT(chunk[i] == row * COLUMNS + i + excess);
    }
    hid_t list = MUST(H5Dget_create_plist(dataset));
    EXPECT(H5Pget_chunk(list, 2, shape) == 2 && shape[0] == (hsize_t)rows && H5Pget_nfilters(list) == 0);
    MUST(H5Pclose(list));
}

static void set_comments(hid_t file, hid_t dataset, const char *name)
{
    char text[16] = "";

    EXPECT(H5Oget_comment(dataset, text, sizeof text) == 0 && !*text);
    MUST(H5Oset_comment(dataset, "first"));
    EXPECT(H5Oget_comment_by_name(file, name, text, 3, H5P_DEFAULT) == 5 && strcmp(text, "fi") == 0);
    MUST(H5Gset_comment(file, name, NULL));
    EXPECT(H5Oget_comment(dataset, NULL, 0) == 0);
    MUST(H5Oset_comment_by_name(file, name, "mine", H5P_DEFAULT));
    EXPECT(H5Gget_comment(file, name, sizeof text, text) == 4 && strcmp(text, "mine") == 0);
}

static void create(void)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);

    /* H5Dread loads the newer kinds of chunk index collectively. */
    MUST(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    hid_t file = MUST(H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t space = MUST(H5Screate_simple(2, (hsize_t[]){EXTENT, COLUMNS}, NULL));
    hid_t list = MUST(H5Pcreate(H5P_DATASET_CREATE));

    for (int i = 0; i < 2; i++) {
        MUST(H5Pset_chunk(list, 2, (hsize_t[]){datasets[i].rows, COLUMNS}));
        hid_t dataset =
            MUST(H5Dcreate2(file, datasets[i].name, H5T_NATIVE_INT, space, H5P_DEFAULT, list, H5P_DEFAULT));
        if (i == 0)
            set_comments(file, dataset, datasets[i].name);
        write_chunks(dataset, datasets[i].rows, 1);
        check_chunks(dataset, datasets[i].rows, 1);
        MUST(H5Dclose(dataset));
    }
    MUST(H5Fclose(file));
}

static void copy(void)
{
    if (rank == 0) {
        hid_t file = MUST(H5Fopen("out.h5", H5F_ACC_RDWR, H5P_DEFAULT));
        MUST(H5Ocopy(file, "short", file, "copy", H5P_DEFAULT, H5P_DEFAULT));
        MUST(H5Fclose(file));
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void open_again(bool parallel, bool writes, bool flushes)
{
    hid_t access = parallel ? mpio_access(MPI_COMM_WORLD) : MUST(H5Pcreate(H5P_FILE_ACCESS));

    MUST(H5Pset_all_coll_metadata_ops(access, parallel));
    hid_t file = MUST(H5Fopen("out.h5", writes || flushes ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
    for (int i = 0; i < 3; i++) {
        hid_t dataset = MUST(H5Dopen2(file, datasets[i].name, H5P_DEFAULT));
        if (writes)
            write_chunks(dataset, datasets[i].rows, 0);
        if (flushes) /* HDF5 then forgets which metadata all ranks have read */
            MUST(H5Fflush(file, H5F_SCOPE_GLOBAL));
        check_chunks(dataset, datasets[i].rows, !writes);
        MUST(H5Dclose(dataset));
    }
    MUST(H5Fclose(file));
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "create") == 0)
            create();
        else if (strcmp(argv[i], "copy") == 0)
            copy();
        else
            open_again(!strstr(argv[i], "serial"), strstr(argv[i], "write"), strstr(argv[i], "flush"));
    }
    MPI_Finalize();
    return 0;
}
