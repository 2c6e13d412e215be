/* Fails each of h5sluice's allocations and I/O calls in turn, on one rank at a time, in a fresh file each
 * time. */
#include "sweep.h"

static struct grid begin(const struct trial *trial)
{
    return with_old_values(grid_create(trial->name, MPI_COMM_WORLD, FAILING_SHAPE));
}

/* Collective. Only a fault may fail a call, and only an allocation may be done without. */
static bool failed(struct trial *trial, const struct grid *grid, herr_t result)
{
    disarm(trial);
    bool failure = failed_everywhere(grid, result, trial->cause);

    EXPECT(failure == trial->struck || (!failure && trial->fault == FAULT_ALLOCATION));
    return failure;
}

static void write_all_or_nothing(struct trial *trial)
{
    struct grid grid = begin(trial);

    arm(trial);
    if (!failed(trial, &grid, write_my_part(&grid, 3)))
        grid_note(&grid, FAILING_BOX, 3);
    expect_usable_and_close(&grid);
}

static hsize_t clamped(hsize_t value, hsize_t least, hsize_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Brings the model up to date with those chunks that have the new version of `box`. */
static void note_finished_chunks(struct grid *grid, struct box box, unsigned version)
{
    const hsize_t *chunk = FAILING_SHAPE.chunk;

    for (hsize_t row = 0; row < grid->extent[ROWS]; row += chunk[ROWS]) {
        for (hsize_t column = 0; column < grid->extent[COLUMNS]; column += chunk[COLUMNS]) {
            struct box piece = {{row, column}};

            for (int d = 0; d < 2; d++) {
                hsize_t end = clamped(piece.start[d] + chunk[d], box.start[d], box.start[d] + box.count[d]);

                piece.start[d] = clamped(piece.start[d], box.start[d], end);
                piece.count[d] = end - piece.start[d];
            }
            if (grid_holds(grid, piece, version))
                grid_note(grid, piece, version);
        }
    }
}

/* With a round for each chunk, every chunk is wholly old or wholly new. */
static void write_in_rounds(struct trial *trial)
{
    struct grid grid = with_old_values(grid_create_with("H5SLUICE_BUFFER", "1", trial->name, FAILING_SHAPE));

    arm(trial);
    if (failed(trial, &grid, write_my_part(&grid, 3)))
        note_finished_chunks(&grid, FAILING_BOX, 3);
    else
        grid_note(&grid, FAILING_BOX, 3);
    expect_usable_and_close(&grid);
}

/* Points, a conversion and a transform take the paths that a plain box does not. */
static void write_points(struct trial *trial)
{
    enum { POINTS = 40 };
    struct grid grid = begin(trial);
    hsize_t points[POINTS][2];
    double values[POINTS];
    hid_t file_space = grid_select(&grid, FAILING_BOX),
          memory_space = MUST(H5Screate_simple(1, (hsize_t[]){POINTS}, NULL));

    for (int i = 0; i < POINTS; i++) {
        points[i][ROWS] = i * 7 % 20;
        points[i][COLUMNS] = i;
        values[i] = i;
    }
    MUST(H5Sselect_elements(file_space, H5S_SELECT_SET, POINTS, points[0]));
    hid_t transfer = collective_transfer();
    MUST(H5Pset_data_transform(transfer, "x+1"));
    arm(trial);
    herr_t result = H5Dwrite(grid.dataset, H5T_NATIVE_DOUBLE, memory_space, file_space, transfer, values);
    if (!failed(trial, &grid, grid_try(&grid, result)))
        for (int i = 0; i < POINTS; i++)
            grid.model[points[i][ROWS] * 48 + i] = i + 1;
    H5Pclose(transfer);
    H5Sclose(file_space);
    H5Sclose(memory_space);
    expect_usable_and_close(&grid);
}

/* The chunks that were being stored are lost, but writing them again in full mends the dataset. */
static void write_fails_after_commit(struct trial *trial)
{
    struct grid grid = begin(trial);

    arm(trial);
    failed(trial, &grid, write_my_part(&grid, 3));
    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 2);
    expect_usable_and_close(&grid);
}

/* The ranks must agree on whether the file is open, and on who writes to it. */
static void open_and_write(struct trial *trial)
{
    struct grid grid = begin(trial);
    hid_t access = mpio_access(grid.comm);

    grid_close_file(&grid);
    arm(trial);
    grid.file = H5Fopen(grid.path, H5F_ACC_RDWR, access);
    disarm(trial);
    int failures = count_ranks(&grid, grid.file < 0);
    EXPECT(failures == 0 || (failures == grid.ranks && trial->struck));
    if (failures)
        grid_open(&grid);
    else
        grid.dataset = MUST(H5Dopen2(grid.file, grid.name, H5P_DEFAULT));
    H5Pclose(access);
    expect_usable_and_close(&grid);
}

/* The shrink is all that happens while the file is open, so only it decides what the close has to undo. */
static void shrink_through_chunks(struct trial *trial)
{
    struct grid grid = begin(trial);
    const hsize_t extent[2] = {13, grid.extent[COLUMNS]};

    grid_close_file(&grid);
    grid_open(&grid);
    arm(trial);
    if (!failed(trial, &grid, grid_try(&grid, H5Dset_extent(grid.dataset, extent))))
        grid.extent[ROWS] = extent[ROWS];
    grid_close_file(&grid);
    grid_open(&grid);
    expect_usable_and_close(&grid);
}

static struct grid begin_deferred(const struct trial *trial)
{
    return with_old_values(grid_create_with("H5SLUICE_DEFER", "1", trial->name, FAILING_SHAPE));
}

/* A deferred write is local, so it fails on the one rank. Doing it again must leave no trace of that. */
static void deferred_write(struct trial *trial)
{
    struct grid grid = begin_deferred(trial);

    arm(trial);
    herr_t result = write_my_part(&grid, 3);
    disarm(trial);
    EXPECT(result >= 0 || (grid.rank == trial->victim && strstr(grid.errors, trial->cause)));
    if (result < 0) {
        printf("failed in %s\n", grid.path);
        MUST(write_my_part(&grid, 3));
    }
    grid_note(&grid, FAILING_BOX, 3);
    MPI_Barrier(grid.comm);
    expect_usable_and_close(&grid);
}

/* A read may fail, but never gives old values. */
static void deferred_read(struct trial *trial)
{
    struct grid grid = begin_deferred(trial);
    int values[20 * 48];

    grid_write_shared(&grid, FAILING_BOX, COLUMNS, 3);
    MPI_Barrier(grid.comm);
    arm(trial);
    herr_t result =
        grid_try(&grid, H5Dread(grid.dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    disarm(trial);
    EXPECT(result < 0 ? strstr(grid.errors, trial->cause) != NULL
                      : memcmp(values, grid.model, sizeof values) == 0);
    if (result < 0)
        printf("failed in %s\n", grid.path);
    expect_usable_and_close(&grid);
}

/* After a failed flush the writes are still pending, for the next flush or the close. */
static void deferred_flush(struct trial *trial)
{
    struct grid grid = begin_deferred(trial);

    grid_write_shared(&grid, FAILING_BOX, COLUMNS, 3);
    arm(trial);
    failed(trial, &grid, grid_try(&grid, H5Fflush(grid.file, H5F_SCOPE_LOCAL)));
    expect_usable_and_close(&grid);
}

static void deferred_close(struct trial *trial)
{
    struct grid grid = begin_deferred(trial);

    MUST(write_my_part(&grid, 3));
    MUST(H5Dclose(grid.dataset));
    arm(trial);
    if (!failed(trial, &grid, grid_try(&grid, H5Fclose(grid.file))))
        grid_note(&grid, FAILING_BOX, 3);
    EXPECT(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE) == 0);
    grid_leave(&grid);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        enum fault fault;
        const char *cause;
        void (*attempt)(struct trial *);
    } sweeps[] = {
        {"memory", FAULT_ALLOCATION, "memory", write_all_or_nothing},
        {"memory_in_rounds", FAULT_ALLOCATION, "memory", write_in_rounds},
        {"memory_for_points", FAULT_ALLOCATION, "memory", write_points},
        {"memory_at_open", FAULT_ALLOCATION, "memory", open_and_write},
        {"memory_at_shrink", FAULT_ALLOCATION, "memory", shrink_through_chunks},
        {"full_disk", FAULT_RESERVE, "No space left", write_all_or_nothing},
        {"full_disk_in_rounds", FAULT_RESERVE, "No space left", write_in_rounds},
        {"read_error", FAULT_READ_ERROR, "read", write_all_or_nothing},
        {"short_read", FAULT_READ_SHORT, "read", write_all_or_nothing},
        {"write_error", FAULT_WRITE_ERROR, "writ", write_fails_after_commit},
        {"short_write", FAULT_WRITE_SHORT, "writ", write_fails_after_commit},
        {"memory_at_deferred_write", FAULT_ALLOCATION, "memory", deferred_write},
        {"memory_at_deferred_read", FAULT_ALLOCATION, "memory", deferred_read},
        {"memory_at_flush", FAULT_ALLOCATION, "memory", deferred_flush},
        {"full_disk_at_deferred_write", FAULT_JOURNAL_WRITE, "No space left", deferred_write},
        {"full_disk_at_flush", FAULT_RESERVE, "No space left", deferred_flush},
        {"full_disk_at_close", FAULT_RESERVE, "No space left", deferred_close},
    };

    MPI_Init(&argc, &argv);
    keep_lines_whole();
    for (size_t i = 0; i < COUNT_OF(sweeps); i++) {
        if (!is_among(sweeps[i].name, argc, argv))
            continue;
        printf("playing %s\n", sweeps[i].name);
        unsigned strikes = 0;
        for (int victim = 0; victim < size_of(MPI_COMM_WORLD); victim++)
            strikes += sweep(sweeps[i].name, sweeps[i].fault, sweeps[i].cause, victim, sweeps[i].attempt);
        EXPECT(strikes > 0);
    }
    MPI_Finalize();
    return 0;
}
