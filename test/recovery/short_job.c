/*
 * Usage: short_job ACTION STORY[,filtered][,latest] FOLDER...
 *
 * A story is a list of steps on FOLDER/out.h5. Two ranks play it, and each writes half of the columns.
 *
 *   play     FOLDER/returned.RANK grows by a byte for each step that has returned
 *   abandon  plays it, and ends without closing the file
 *   hold     plays it, and runs $WHILE_OPEN before closing the file
 *   open     opens each file for writing, in parallel, and closes it
 *   look     the same, for reading
 *   touch    opens each file for writing, without MPI, and closes it
 *   check    prints "FOLDER: VERDICT" for each: ok, incomplete, unreadable or wrong
 */
#include "common.h"

#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RANKS = 2, DATASETS = 2, MAX_STEPS = 256 };

enum kind { END, CROWD, CREATE, EXTEND, INDEPENDENT, COLLECTIVE, FLUSH, ANNOTATE, REOPEN };

struct step {
    enum kind kind;
    int dataset;
    hsize_t row, rows;
};

struct story {
    const char *name;
    hsize_t rows, columns, chunk_rows; /* with 0 chunk rows, the dataset is contiguous */
    bool grows;
    enum kind each_row; /* unless END, the story goes on with such a write of each row */
    struct step steps[MAX_STEPS];
};

/* clang-format off */
#define ROW(row) {INDEPENDENT, 0, row, 1}
static struct story stories[] = {
    {"deep", 8, 512, 4, .steps = {{CREATE}, ROW(0), {FLUSH}, ROW(1), {FLUSH}, ROW(2), ROW(3), ROW(4), {FLUSH},
                                  ROW(1), {COLLECTIVE, 0, 5, 3}}},
    {"growing", 8, 256, 2, true, .steps = {{CREATE}, {EXTEND, .rows = 1}, ROW(0), {EXTEND, .rows = 3}, ROW(1),
                                           {CREATE, 1}, ROW(2), {EXTEND, 1, .rows = 2}, {INDEPENDENT, 1, 0, 2},
                                           {ANNOTATE}, {FLUSH}, {EXTEND, .rows = 4}, ROW(3), {REOPEN},
                                           {EXTEND, .rows = 8}, {COLLECTIVE, 0, 3, 5}}},
    {"overwrite", 256, 1024, 128, .steps = {{CREATE}, {COLLECTIVE, 0, 0, 256}, ROW(7), {COLLECTIVE, 0, 0, 256},
                                            ROW(200)}},
    {"released", 192, 1024, 32, .steps = {{CREATE}, {INDEPENDENT, 0, 0, 80}, {INDEPENDENT, 0, 80, 112}}},
    {"unflushed", 8, 64, 4, .steps = {{CREATE}, ROW(0), ROW(1), {FLUSH}, ROW(2), ROW(1), ROW(5), ROW(6)}},
    {"sample", 6, 8192, 2, true, .steps = {{CREATE}, {EXTEND, .rows = 1}, ROW(0), {FLUSH}, {EXTEND, .rows = 6},
                                           {INDEPENDENT, 0, 1, 5}, {INDEPENDENT, 0, 0, 5}}},
    {"crowded", 8, 64, 2, true, .steps = {{CROWD}, {CREATE}, {EXTEND, .rows = 3}, ROW(0), {CREATE, 1},
                                          {EXTEND, 1, .rows = 2}, {INDEPENDENT, 1, 0, 2}, {EXTEND, .rows = 8},
                                          {EXTEND, .rows = 4}, ROW(3), {EXTEND, 1, .rows = 5}}},
    {"crowded_to_the_end", 8, 64, 2, true, .steps = {{CROWD}, {CREATE}, {EXTEND, .rows = 3}, ROW(0), {CREATE, 1},
                                                     {EXTEND, 1, .rows = 2}, {EXTEND, .rows = 8}}},
    {"independent_rows", 224, 8192, 0, false, INDEPENDENT, {{CREATE}}},
    {"collective_rows", 224, 8192, 0, false, COLLECTIVE, {{CREATE}}},
    {"deep_rows", 224, 8192, 8, false, INDEPENDENT, {{CREATE}}},
};
/* clang-format on */

static const char *const dataset_names[DATASETS] = {"first", "second"};
static struct story *story;
static bool filtered, latest;

/* Never 0. It compresses to a little over half, as a field of floats does. */
static int value_of(int step, hsize_t row, hsize_t column)
{
    const uint64_t noise = scramble((uint64_t)step << 48 | row << 24 | column);
    return (step + 1) << 20 | (int)(strcmp(story->name, "sample") == 0 ? row << 8 | column % 4 : noise >> 47);
}

static const char *path_in(const char *folder, const char *name)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static const char *progress_path(const char *folder, int rank)
{
    return path_in(folder, rank == 0 ? "returned.0" : "returned.1");
}

static hid_t parallel_access(void)
{
    const hid_t access = mpio_access(MPI_COMM_WORLD);

    MUST(H5Pset_libver_bounds(access, latest ? H5F_LIBVER_LATEST : H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST));
    return access;
}

static hid_t create_dataset(hid_t file, const char *name)
{
    const hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    const hid_t space =
        MUST(H5Screate_simple(2, (hsize_t[]){story->grows ? 0 : story->rows, story->columns},
                              story->grows ? (hsize_t[]){H5S_UNLIMITED, story->columns} : NULL));

    if (story->chunk_rows > 0)
        MUST(H5Pset_chunk(creation, 2, (hsize_t[]){story->chunk_rows, story->columns}));
    if (filtered) {
        MUST(H5Pset_shuffle(creation));
        MUST(H5Pset_deflate(creation, 1));
    }
    const hid_t dataset =
        MUST(H5Dcreate2(file, name, H5T_STD_I32LE, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
    return dataset;
}

/* So many datasets that the next ones go to the redo log. The watcher is spared their checkpoints. */
static void create_crowd(hid_t file)
{
    char *watched = getenv("WATCHER_FOLDER");
    char name[16];

    unsetenv("WATCHER_FOLDER");
    for (int i = 0; i < 32; i++) {
        snprintf(name, sizeof name, "crowd%d", i);
        MUST(H5Dclose(create_dataset(file, name)));
    }
    if (watched)
        setenv("WATCHER_FOLDER", watched, true);
}

static void write_rows(hid_t dataset, int index, int rank)
{
    const struct step *step = &story->steps[index];
    const hsize_t count[] = {step->rows, story->columns / RANKS};
    const hsize_t start[] = {step->row, (hsize_t)rank * count[1]};
    const hid_t in_file = MUST(H5Dget_space(dataset));
    const hid_t in_memory = MUST(H5Screate_simple(2, count, NULL));
    const hid_t transfer = step->kind == COLLECTIVE ? collective_transfer() : H5Pcreate(H5P_DATASET_XFER);
    int *values = allocate(count[0] * count[1] * sizeof *values);

    for (hsize_t i = 0; i < count[0] * count[1]; i++)
        values[i] = value_of(index, start[0] + i / count[1], start[1] + i % count[1]);
    MUST(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    MUST(H5Dwrite(dataset, H5T_NATIVE_INT, in_memory, in_file, transfer, values));
    free(values);
    H5Pclose(transfer);
    H5Sclose(in_memory);
    H5Sclose(in_file);
}

static void annotate(hid_t object)
{
    const hid_t space = MUST(H5Screate_simple(1, (hsize_t[]){100}, NULL));
    const hid_t attribute = MUST(H5Acreate2(object, "note", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT));

    MUST(H5Awrite(attribute, H5T_NATIVE_INT, (int[100]){1}));
    MUST(H5Aclose(attribute));
    H5Sclose(space);
}

static bool close_all(hid_t file, const hid_t *datasets)
{
    bool closed = true;

    for (int i = 0; i < DATASETS; i++)
        closed &= !datasets[i] || H5Dclose(datasets[i]) >= 0;
    return H5Fclose(file) >= 0 && closed;
}

static void play(const char *action, const char *folder)
{
    const int rank = rank_in(MPI_COMM_WORLD);
    const hid_t access = parallel_access();
    FILE *progress = fopen(progress_path(folder, rank), "w");
    hid_t file = MUST(H5Fcreate(path_in(folder, "out.h5"), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t datasets[DATASETS] = {0};

    EXPECT(progress && size_of(MPI_COMM_WORLD) == RANKS);
    for (const struct step *step = story->steps; step->kind != END; step++) {
        hid_t *dataset = &datasets[step->dataset];
        if (step->kind == CROWD) {
            create_crowd(file);
        } else if (step->kind == CREATE) {
            *dataset = create_dataset(file, dataset_names[step->dataset]);
        } else if (step->kind == EXTEND) {
            MUST(H5Dset_extent(*dataset, (hsize_t[]){step->rows, story->columns}));
        } else if (step->kind == FLUSH) {
            MUST(H5Fflush(file, H5F_SCOPE_GLOBAL));
        } else if (step->kind == ANNOTATE) {
            annotate(*dataset);
        } else if (step->kind == REOPEN) {
            EXPECT(close_all(file, datasets));
            file = MUST(H5Fopen(path_in(folder, "out.h5"), H5F_ACC_RDWR, access));
            for (int i = 0; i < DATASETS; i++)
                datasets[i] = MUST(H5Dopen2(file, dataset_names[i], H5P_DEFAULT));
        } else {
            write_rows(*dataset, (int)(step - story->steps), rank);
        }
        EXPECT(fputc('.', progress) != EOF && fflush(progress) == 0);
    }
    fclose(progress);
    H5Pclose(access);

    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(action, "abandon") == 0)
        _exit(0);
    if (strcmp(action, "hold") == 0 && rank == 0)
        EXPECT(system(getenv("WHILE_OPEN")) == 0); /* NOLINT(cert-env33-c) */
    MPI_Barrier(MPI_COMM_WORLD);
    if (!close_all(file, datasets))
        puts("the closing failed");
}

static void open_and_close(const char *folder, unsigned flags, hid_t access)
{
    const hid_t file = H5Fopen(path_in(folder, "out.h5"), flags, access);

    if (file >= 0)
        MUST(H5Fclose(file));
    else
        printf("%s: refused\n", folder);
    H5Pclose(access);
}

enum verdict { OK, INCOMPLETE, UNREADABLE, WRONG };

static bool writes_row(const struct step *step, int dataset, hsize_t row)
{
    return (step->kind == INDEPENDENT || step->kind == COLLECTIVE) && step->dataset == dataset &&
           row >= step->row && row < step->row + step->rows;
}

/* The step after the last that returned may have been under way, so its values may be there or not. */
static enum verdict judge_row(const int *values, int dataset, hsize_t row, int rank, int returned)
{
    const hsize_t width = story->columns / RANKS;
    enum verdict verdict = OK;
    int last = -1;

    for (int i = 0; i < returned; i++)
        last = writes_row(&story->steps[i], dataset, row) ? i : last;
    for (hsize_t column = (hsize_t)rank * width; column < (hsize_t)(rank + 1) * width; column++) {
        const int value = values[row * story->columns + column];
        const int writer = (value >> 20) - 1;
        if (value != 0 && (writer < 0 || writer > returned || value != value_of(writer, row, column) ||
                           !writes_row(&story->steps[writer], dataset, row)))
            return WRONG;
        if (writer < last)
            verdict = INCOMPLETE;
    }
    return verdict;
}

/* A step that has returned on any rank counts. `rows` is -1 if the dataset is absent. */
static enum verdict judge_extent(long rows, int dataset, int returned)
{
    long before = -1, after = -1;

    for (int i = 0; i <= returned; i++) {
        const struct step *step = &story->steps[i];
        before = after;
        if (step->kind == CREATE && step->dataset == dataset)
            after = story->grows ? 0 : (long)story->rows;
        if (step->kind == EXTEND && step->dataset == dataset)
            after = (long)step->rows;
    }
    return rows == before || rows == after ? OK : rows < before ? INCOMPLETE : WRONG;
}

/* What is not in the file stays 0. */
static bool read_values(hid_t file, const char *name, int *values, long *rows)
{
    const htri_t exists = H5Lexists(file, name, H5P_DEFAULT);
    if (exists <= 0)
        return exists == 0;

    const hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    const bool read = (hsize_t)H5Sget_simple_extent_npoints(space) <= story->rows * story->columns &&
                      H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) >= 0;
    *rows = H5Sget_simple_extent_npoints(space) / (long)story->columns;
    H5Sclose(space);
    H5Dclose(dataset);
    return read;
}

static enum verdict judge(const char *folder)
{
    enum verdict verdict = OK;
    int returned[RANKS];
    struct stat status;

    for (int rank = 0; rank < RANKS; rank++)
        returned[rank] = stat(progress_path(folder, rank), &status) == 0 ? (int)status.st_size : 0;

    /* Nothing is promised of a file that has yet to get its first dataset. */
    const hid_t file = H5Fopen(path_in(folder, "out.h5"), H5F_ACC_RDONLY, H5P_DEFAULT);
    for (int dataset = 0; dataset < DATASETS && returned[0] + returned[1] > 0; dataset++) {
        int *values = allocate(story->rows * story->columns * sizeof *values);
        long rows = -1;
        const enum verdict whole = read_values(file, dataset_names[dataset], values, &rows)
                                       ? judge_extent(rows, dataset, returned[returned[1] > returned[0]])
                                       : UNREADABLE;
        verdict = whole > verdict ? whole : verdict;
        for (hsize_t row = 0; row < story->rows; row++)
            for (int rank = 0; rank < RANKS; rank++) {
                const enum verdict own = judge_row(values, dataset, row, rank, returned[rank]);
                verdict = own > verdict ? own : verdict;
            }
        free(values);
    }
    H5Fclose(file);
    return verdict;
}

static void choose_story(const char *words)
{
    for (size_t i = 0; i < COUNT_OF(stories); i++)
        if (strlen(stories[i].name) == strcspn(words, ",") && strstr(words, stories[i].name) == words)
            story = &stories[i];
    EXPECT(story);
    filtered = strstr(words, ",filtered");
    latest = strstr(words, ",latest");
    for (hsize_t row = 0; story->each_row != END && row < story->rows; row++)
        story->steps[1 + row] = (struct step){story->each_row, 0, row, 1};
}

int main(int argc, char **argv)
{
    static const char *const verdicts[] = {"ok", "incomplete", "unreadable", "wrong"};

    EXPECT(argc > 3);
    choose_story(argv[2]);
    if (strcmp(argv[1], "check") == 0) {
        H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
        for (int i = 3; i < argc; i++)
            printf("%s: %s\n", argv[i], verdicts[judge(argv[i])]);
        return 0;
    }
    if (strcmp(argv[1], "touch") == 0) {
        for (int i = 3; i < argc; i++)
            open_and_close(argv[i], H5F_ACC_RDWR, H5Pcreate(H5P_FILE_ACCESS));
        return 0;
    }
    MPI_Init(&argc, &argv);
    for (int i = 3; i < argc; i++)
        if (strcmp(argv[1], "open") == 0)
            open_and_close(argv[i], H5F_ACC_RDWR, parallel_access());
        else if (strcmp(argv[1], "look") == 0)
            open_and_close(argv[i], H5F_ACC_RDONLY, parallel_access());
        else
            play(argv[1], argv[i]);
    MPI_Finalize();
    return 0;
}
