/*
 * compress_cases CASE FILE: a program that asks for no compression, and writes as it may without.
 * Element i of each dataset of integers becomes i.
 */
#include "common.h"

enum { ROWS = 600, COLUMNS = 1000, LARGE = 1 << 18 /* integers in 1 MiB */ };

static int rank, size;
static int *ramp;

static hid_t create(hid_t file, const char *name, hid_t type, hid_t space, hid_t creation)
{
    hid_t dataset = MUST(H5Dcreate2(file, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    return dataset;
}

static hid_t line_of(hsize_t count)
{
    return MUST(H5Screate_simple(1, &count, NULL));
}

static void write_row(hid_t dataset, hsize_t row)
{
    hid_t memory = line_of(COLUMNS), space = MUST(H5Dget_space(dataset));
    MUST(
        H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){row, 0}, NULL, (hsize_t[]){1, COLUMNS}, NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, memory, space, H5P_DEFAULT, ramp + row * COLUMNS));
    H5Sclose(space);
    H5Sclose(memory);
}

/* Independent calls, and not the same number on each rank. Then every rank reads all that is written. */
static void write_rows(hid_t dataset, hsize_t first, hsize_t end)
{
    static int read_back[ROWS * COLUMNS];

    for (hsize_t row = first + rank; row < end; row += size)
        write_row(dataset, row);
    MPI_Barrier(MPI_COMM_WORLD);
    MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, read_back));
    EXPECT(memcmp(read_back, ramp, end * COLUMNS * sizeof *ramp) == 0);
    MUST(H5Dclose(dataset));
}

/* Leaves the second half of /grid, and more rows of /series, to restart(). */
static void start(hid_t file)
{
    hid_t grid_list = MUST(H5Pcreate(H5P_DATASET_CREATE)), series_list = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_fill_value(grid_list, H5T_NATIVE_INT, &(int){-7}));
    MUST(H5Pset_chunk(series_list, 2, (hsize_t[]){4, 250}));
    hid_t grid_copy = MUST(H5Pcopy(grid_list)), series_copy = MUST(H5Pcopy(series_list));

    hid_t grid_space = MUST(H5Screate_simple(2, (hsize_t[]){ROWS, COLUMNS}, NULL));
    hid_t series_space =
        MUST(H5Screate_simple(2, (hsize_t[]){7, COLUMNS}, (hsize_t[]){H5S_UNLIMITED, COLUMNS}));
    write_rows(create(file, "grid", H5T_NATIVE_INT, grid_space, grid_list), 0, ROWS / 2 + 1);
    write_rows(create(file, "series", H5T_NATIVE_INT, series_space, series_list), 0, 7);

    EXPECT(H5Pequal(grid_list, grid_copy) > 0 && H5Pget_layout(grid_list) == H5D_CONTIGUOUS);
    EXPECT(H5Pequal(series_list, series_copy) > 0 && H5Pget_nfilters(series_list) == 0);
}

static void restart(hid_t file)
{
    hid_t series = MUST(H5Oopen(file, "series", H5P_DEFAULT));
    MUST(H5Dset_extent(series, (hsize_t[]){20, COLUMNS}));
    write_rows(series, 7, 20);
    write_rows(MUST(H5Dopen2(file, "grid", H5P_DEFAULT)), ROWS / 2 + 1, ROWS);
}

/* The last rank alone writes it whole. */
static void write_whole(hid_t dataset)
{
    if (rank == size - 1)
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, ramp));
    MUST(H5Dclose(dataset));
}

static void shapes(hid_t file)
{
    hid_t early = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_alloc_time(early, H5D_ALLOC_TIME_EARLY));
    MUST(H5Pset_fill_time(early, H5D_FILL_TIME_NEVER));

    write_whole(create(file, "below", H5T_NATIVE_INT, line_of(LARGE - 1), H5P_DEFAULT));
    write_whole(create(file, "at", H5T_NATIVE_INT, line_of(LARGE), H5P_DEFAULT));
    write_whole(create(file, "early", H5T_STD_I64BE, line_of(3 * LARGE), early));
    write_whole(create(file, "cube", H5T_NATIVE_INT, H5Screate_simple(3, (hsize_t[]){97, 101, 103}, NULL),
                       H5P_DEFAULT));
    write_whole(create(file, "wide", H5T_NATIVE_INT, H5Screate_simple(2, (hsize_t[]){2, 2 * LARGE}, NULL),
                       H5P_DEFAULT));
    write_whole(
        create(file, "tall", H5T_NATIVE_INT, H5Screate_simple(2, (hsize_t[]){LARGE, 3}, NULL), H5P_DEFAULT));

    write_whole(create(file, "thin", H5T_NATIVE_INT, H5Screate_simple(3, (hsize_t[]){500, 30, 40}, NULL),
                       H5P_DEFAULT));
    write_whole(
        create(file, "rows", H5T_NATIVE_INT, H5Screate_simple(2, (hsize_t[]){100, 5000}, NULL), H5P_DEFAULT));
    write_whole(create(file, "square", H5T_NATIVE_INT, H5Screate_simple(2, (hsize_t[]){1024, 1024}, NULL),
                       H5P_DEFAULT));
    write_whole(create(file, "tensors", H5T_NATIVE_INT, H5Screate_simple(3, (hsize_t[]){50000, 3, 3}, NULL),
                       H5P_DEFAULT));

    hid_t anonymous = MUST(H5Dcreate_anon(file, H5T_NATIVE_INT, line_of(LARGE), H5P_DEFAULT, H5P_DEFAULT));
    MUST(H5Olink(anonymous, file, "anonymous", H5P_DEFAULT, H5P_DEFAULT));
    write_whole(anonymous);
}

/* The dataset has no filters as far as the program knows, so its chunks go in as they are. */
static void direct(hid_t file)
{
    hid_t chunked = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_chunk(chunked, 1, (hsize_t[]){COLUMNS}));
    hid_t dataset = create(file, "direct", H5T_NATIVE_INT, line_of(LARGE), chunked);

    for (hsize_t first = (hsize_t)rank * COLUMNS; first < LARGE; first += (hsize_t)size * COLUMNS)
        MUST(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, &first, COLUMNS * sizeof *ramp, ramp + first));
    MUST(H5Dclose(dataset));
}

/* A model that flushes after each step. */
static void steps(hid_t file)
{
    hsize_t extent[] = {40, 90, 180}, count[] = {1, 90 / size, 180};
    hid_t space = MUST(H5Screate_simple(3, extent, NULL));
    hid_t dataset = create(file, "steps", H5T_NATIVE_INT, H5Scopy(space), H5P_DEFAULT);

    for (hsize_t step = 0; step < extent[0]; step++) {
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){step, rank * count[1], 0}, NULL, count,
                                 NULL));
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, ramp));
        MUST(H5Fflush(file, H5F_SCOPE_GLOBAL));
    }
    MUST(H5Dclose(dataset));
}

/* The ranks share `count` elements from `first`. If the last skips the call, the others share them all. */
static void write_together(hid_t dataset, hsize_t first, hsize_t count, bool last_skips)
{
    const int writers = size - last_skips;
    hid_t space = MUST(H5Dget_space(dataset));
    hsize_t share = count / writers, start = first + rank * share;

    if (rank >= writers)
        return;
    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &share, NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, collective_transfer(), ramp));
}

/* Collective writes of several kinds, each to a dataset of four chunks. */
static void routes(hid_t file)
{
    static int values[4 * LARGE];
    hid_t dataset = create(file, "large", H5T_NATIVE_INT, line_of(4 * LARGE), H5P_DEFAULT);
    write_together(dataset, 0, 4 * LARGE, false);
    MUST(H5Dclose(dataset));

    dataset = create(file, "small", H5T_NATIVE_INT, line_of(4 * LARGE), H5P_DEFAULT);
    for (int part = 0; part < 8; part++)
        write_together(dataset, part * LARGE / 2, LARGE / 2, false);
    MUST(H5Dclose(dataset));

    dataset = create(file, "sparse", H5T_NATIVE_INT, line_of(4 * LARGE), H5P_DEFAULT);
    hid_t space = line_of(4 * LARGE);
    hsize_t block = LARGE / 4 / size;
    for (int part = 0; part < 4; part++) {
        MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, (hsize_t[]){(part * size + rank) * block},
                                 (hsize_t[]){LARGE}, (hsize_t[]){4}, &block));
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, collective_transfer(), ramp));
    }
    MUST(H5Dclose(dataset));

    dataset = create(file, "after", H5T_NATIVE_INT, line_of(4 * LARGE), H5P_DEFAULT);
    if (rank == size - 1)
        MUST(H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    write_together(dataset, 0, 4 * LARGE, false);
    MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    EXPECT(memcmp(values, ramp, sizeof values) == 0);
    MUST(H5Dclose(dataset));
}

static void skipped(hid_t file)
{
    hid_t dataset = create(file, "skipped", H5T_NATIVE_INT, line_of(4 * LARGE), H5P_DEFAULT);

    write_together(dataset, 0, 4 * LARGE, true);
    MPI_Barrier(MPI_COMM_WORLD);
    MUST(H5Dclose(dataset));
}

/*
 * At each opening, a wandering share of the elements is noise; the last writes the ramp. A rank writes
 * "whole" alone, so its chunks are filtered in the journal, and the ranks share each chunk of "shared".
 */
static void overwrite(const char *path)
{
    enum { OPENINGS = 40 };
    static int values[LARGE];
    hid_t part = line_of(LARGE);
    hsize_t count = LARGE / size;

    MUST(H5Sselect_hyperslab(part, H5S_SELECT_SET, (hsize_t[]){rank * count}, NULL, &count, NULL));
    for (int opening = 0; opening < OPENINGS; opening++) {
        int noisy = opening == OPENINGS - 1 ? 0 : LARGE / 2 + opening * 1000 + opening % 3 * 5000;
        for (int i = 0; i < LARGE; i++)
            values[i] = i < noisy ? (int)random() : i;

        hid_t file = open_file(path, H5F_ACC_RDWR, MPI_COMM_WORLD);
        for (int shared = 0; shared < 2; shared++) {
            const char *name = shared ? "shared" : "whole";
            hid_t dataset = opening ? MUST(H5Dopen2(file, name, H5P_DEFAULT))
                                    : create(file, name, H5T_NATIVE_INT, line_of(LARGE), H5P_DEFAULT);
            hid_t space = shared ? part : H5S_ALL;
            if (shared || rank == 0)
                MUST(H5Dwrite(dataset, H5T_NATIVE_INT, space, space, H5P_DEFAULT, values));
            MUST(H5Dclose(dataset));
        }
        MUST(H5Fclose(file));
    }
}

static void left_alone(hid_t file)
{
    hid_t compact = H5Pcreate(H5P_DATASET_CREATE), external = H5Pcreate(H5P_DATASET_CREATE);
    hid_t virtual = H5Pcreate(H5P_DATASET_CREATE), filtered = H5Pcreate(H5P_DATASET_CREATE);
    hid_t text = MUST(H5Tcopy(H5T_C_S1)), record = MUST(H5Tcreate(H5T_COMPOUND, sizeof(char *)));

    MUST(H5Pset_layout(compact, H5D_COMPACT));
    MUST(H5Pset_external(external, "external.bin", 0, H5F_UNLIMITED));
    MUST(H5Pset_virtual(virtual, line_of(100), "source.h5", "d", line_of(100)));
    MUST(H5Pset_chunk(filtered, 1, (hsize_t[]){10}));
    MUST(H5Pset_fletcher32(filtered));
    MUST(H5Tset_size(text, H5T_VARIABLE));
    MUST(H5Tinsert(record, "text", 0, text));

    MUST(H5Dclose(create(file, "compact", H5T_NATIVE_INT, line_of(100), compact)));
    MUST(H5Dclose(create(file, "external", H5T_NATIVE_INT, line_of(100), external)));
    MUST(H5Dclose(create(file, "virtual", H5T_NATIVE_INT, line_of(100), virtual)));
    MUST(H5Dclose(create(file, "filtered", H5T_NATIVE_INT, line_of(100), filtered)));
    MUST(H5Dclose(create(file, "text", text, line_of(100), H5P_DEFAULT)));
    MUST(H5Dclose(create(file, "record", record, line_of(100), H5P_DEFAULT)));
    MUST(H5Dclose(create(file, "reference", H5T_STD_REF_OBJ, line_of(100), H5P_DEFAULT)));
    MUST(H5Dclose(create(file, "null", H5T_NATIVE_INT, H5Screate(H5S_NULL), H5P_DEFAULT)));
    MUST(H5Dclose(create(file, "empty", H5T_NATIVE_INT, line_of(0), H5P_DEFAULT)));
    write_whole(create(file, "scalar", H5T_NATIVE_INT, H5Screate(H5S_SCALAR), H5P_DEFAULT));
}

static void beyond_a_link(hid_t file)
{
    MUST(H5Fclose(create_file("other.h5", MPI_COMM_WORLD)));
    MUST(H5Lcreate_external("other.h5", "/", file, "link", H5P_DEFAULT, H5P_DEFAULT));
    write_whole(create(file, "link/beyond", H5T_NATIVE_INT, line_of(LARGE), H5P_DEFAULT));
}

/* With collective metadata reads, as netCDF-4 asks for. A contiguous dataset needs no metadata for this. */
static void read_alone(const char *path)
{
    hid_t access = mpio_access(MPI_COMM_WORLD);
    int *read_back = allocate(3 * LARGE * sizeof *read_back);
    hbool_t collective;

    MUST(H5Pset_all_coll_metadata_ops(access, true));
    MUST(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    hid_t file = MUST(H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, access));
    write_whole(create(file, "alone", H5T_NATIVE_INT, line_of(3 * LARGE), H5P_DEFAULT));
    MUST(H5Fclose(file));

    for (int writable = 0; writable < 2; writable++) {
        file = MUST(H5Fopen(path, writable ? H5F_ACC_RDWR : H5F_ACC_RDONLY, access));
        hid_t dataset = MUST(H5Dopen2(file, "alone", H5P_DEFAULT));
        if (rank == size - 1) {
            MUST(H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, read_back));
            EXPECT(memcmp(read_back, ramp, 3 * LARGE * sizeof *ramp) == 0);
            EXPECT(H5Dget_storage_size(dataset) > 0);
        }
        MUST(H5Dclose(dataset));
        MUST(H5Fclose(file));
    }
    EXPECT(H5Pget_all_coll_metadata_ops(access, &collective) >= 0 && collective);

    H5E_BEGIN_TRY
    EXPECT(H5Fopen("missing.h5", H5F_ACC_RDONLY, access) < 0 && H5Eget_num(H5E_DEFAULT) > 0);
    H5E_END_TRY
    free(read_back);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    ramp = malloc(sizeof *ramp * 4 * LARGE);
    for (int i = 0; i < 4 * LARGE; i++)
        ramp[i] = i;

    bool again = strcmp(argv[1], "restart") == 0;
    hid_t file =
        again ? open_file(argv[2], H5F_ACC_RDWR, MPI_COMM_WORLD) : create_file(argv[2], MPI_COMM_WORLD);
    if (strcmp(argv[1], "restart") == 0)
        restart(file);
    if (strcmp(argv[1], "steps") == 0)
        steps(file);
    if (strcmp(argv[1], "routes") == 0)
        routes(file);
    if (strcmp(argv[1], "skipped") == 0)
        skipped(file);
    if (strcmp(argv[1], "start") == 0)
        start(file);
    if (strcmp(argv[1], "shapes") == 0)
        shapes(file);
    if (strcmp(argv[1], "direct") == 0)
        direct(file);
    if (strcmp(argv[1], "left-alone") == 0)
        left_alone(file);
    if (strcmp(argv[1], "link") == 0)
        beyond_a_link(file);
    MUST(H5Fclose(file));
    if (strcmp(argv[1], "alone") == 0)
        read_alone(argv[2]);
    if (strcmp(argv[1], "overwrite") == 0)
        overwrite(argv[2]);
    MPI_Finalize();
    return 0;
}
