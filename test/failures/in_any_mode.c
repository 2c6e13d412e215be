/*
 * in_any_mode FAULT...
 *
 * Fails each allocation or I/O call of each operation in turn, and asks only what holds under any settings:
 * nothing hangs, nothing fails without a fault, an operation that succeeds has its effect, one that fails
 * names the cause, and it can then be repeated. With $TEST_UNFILTERED the datasets ask for no filter.
 */
#include "sweep.h"

/* The whole chunks of PART are just enough for the threads in a serial file. */
enum { ALL_ROWS = 160, ALL_COLUMNS = 512, FEWER_ROWS = 77 };
#define CHUNK_SHAPE 32, 256
#define PART ((struct box){{3, 0}, {ALL_ROWS - 3, ALL_COLUMNS}})

struct operation {
    const char *name;
    herr_t (*run)(struct grid *grid); /* collective; it may be repeated */
    void (*note)(struct grid *grid);  /* brings the model up to date */
    bool sets_extent;
};

static const struct operation *operation;

static void ask_for_no_filter(hid_t creation)
{
    (void)creation;
}

static struct grid_shape shape(void)
{
    return (struct grid_shape){{ALL_ROWS, ALL_COLUMNS},
                               {CHUNK_SHAPE},
                               .set_pipeline = getenv("TEST_UNFILTERED") ? ask_for_no_filter : NULL};
}

/* Collective. A call of one rank's own can fail there alone, and the others must then not go on. */
static bool all_went_well(const struct grid *grid, int64_t result)
{
    return count_ranks(grid, result < 0) == 0;
}

static herr_t write_part(struct grid *grid)
{
    return grid_write(grid, box_part(PART, ROWS, grid->rank, grid->ranks), 3);
}

static void note_part(struct grid *grid)
{
    grid_note(grid, PART, 3);
}

static herr_t write_whole(struct grid *grid)
{
    return grid_write(grid, box_part(grid_whole(grid), ROWS, grid->rank, grid->ranks), 2);
}

static void note_whole(struct grid *grid)
{
    grid_note(grid, grid_whole(grid), 2);
}

static herr_t read_part(struct grid *grid)
{
    const struct box box = box_part(PART, ROWS, grid->rank, grid->ranks);
    const size_t bytes = box.count[ROWS] * box.count[COLUMNS] * sizeof(int);
    const hid_t file_space = grid_select(grid, box),
                memory_space = MUST(H5Screate_simple(2, box.count, NULL));
    int *values = allocate(bytes), *expected = grid_values(box, 1);
    const herr_t result = grid_try(
        grid, H5Dread(grid->dataset, H5T_NATIVE_INT, memory_space, file_space, grid->transfer, values));

    EXPECT(result < 0 || memcmp(values, expected, bytes) == 0);
    free(values);
    free(expected);
    H5Sclose(memory_space);
    H5Sclose(file_space);
    return result;
}

static void note_nothing(struct grid *grid)
{
    (void)grid;
}

static herr_t shrink(struct grid *grid)
{
    return grid_try(grid, H5Dset_extent(grid->dataset, (hsize_t[]){FEWER_ROWS, ALL_COLUMNS}));
}

static void note_shrink(struct grid *grid)
{
    grid->extent[ROWS] = FEWER_ROWS;
}

/* Takes over `dataset`, if every rank has it, and writes through it. */
static herr_t switch_to(struct grid *grid, hid_t dataset, herr_t (*write)(struct grid *))
{
    grid_try(grid, 0);
    if (!all_went_well(grid, dataset)) {
        EXPECT(dataset < 0 || H5Dclose(dataset) >= 0);
        return dataset < 0 ? -1 : 0;
    }
    grid->dataset = dataset;
    return write(grid);
}

static void close_dataset(struct grid *grid)
{
    if (grid->dataset >= 0)
        MUST(H5Dclose(grid->dataset));
    grid->dataset = H5I_INVALID_HID;
}

static herr_t reopen_and_write_part(struct grid *grid)
{
    close_dataset(grid);
    const herr_t closed = grid->file < 0 ? 0 : grid_try(grid, H5Fclose(grid->file));

    grid->file = H5I_INVALID_HID;
    if (!all_went_well(grid, closed))
        return closed;
    const hid_t access = mpio_access(grid->comm);
    grid->file = H5Fopen(grid->path, H5F_ACC_RDWR, access);
    grid_try(grid, 0);
    H5Pclose(access);
    EXPECT(count_ranks(grid, grid->file < 0) % grid->ranks == 0);
    return grid->file < 0 ? -1 : switch_to(grid, H5Dopen2(grid->file, grid->name, H5P_DEFAULT), write_part);
}

static herr_t replace_and_write_whole(struct grid *grid)
{
    const struct grid_shape wanted = shape();
    const hid_t space = MUST(H5Screate_simple(2, wanted.extent, NULL)), creation = grid_creation_list(wanted);
    herr_t result = 0;

    close_dataset(grid);
    if (MUST(H5Lexists(grid->file, grid->name, H5P_DEFAULT)))
        result = grid_try(grid, H5Ldelete(grid->file, grid->name, H5P_DEFAULT));
    if (all_went_well(grid, result))
        result = switch_to(
            grid,
            H5Dcreate2(grid->file, grid->name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT),
            write_whole);
    H5Pclose(creation);
    H5Sclose(space);
    return result;
}

/* The flush makes a write that was put off come under the fault too. */
static herr_t run_and_flush(struct grid *grid)
{
    const herr_t result = operation->run(grid);

    return all_went_well(grid, result) ? grid_try(grid, H5Fflush(grid->file, H5F_SCOPE_LOCAL)) : result;
}

/* Chunks whose write to the file fails are lost, and writing them again in full mends the dataset. */
static bool may_lose_chunks(enum fault fault)
{
    return fault == FAULT_WRITE_ERROR || fault == FAULT_CHUNK_WRITE;
}

/* A shrink may have taken effect before its chunks were lost. */
static void rewrite_old_values(struct grid *grid)
{
    const hid_t space = MUST(H5Dget_space(grid->dataset));

    MUST(H5Sget_simple_extent_dims(space, grid->extent, NULL));
    H5Sclose(space);
    grid_write_shared(grid, grid_whole(grid), COLUMNS, 1);
}

/* The write had returned and is lost, so the close must fail too. */
static void reopen_after_loss(struct grid *grid)
{
    close_dataset(grid);
    EXPECT(H5Fclose(grid->file) < 0);
    grid_open(grid);
}

static void attempt(struct trial *trial)
{
    struct grid grid = with_old_values(grid_create(trial->name, MPI_COMM_WORLD, shape()));

    /* This empties HDF5's chunk cache. */
    MUST(H5Dclose(grid.dataset));
    grid.dataset = MUST(H5Dopen2(grid.file, grid.name, H5P_DEFAULT));
    arm(trial);
    const herr_t result = run_and_flush(&grid);
    disarm(trial);

    /* A second try that succeeds may leave the chunk's old address in the index. */
    EXPECT(result < 0 || !trial->struck || trial->fault != FAULT_CHUNK_WRITE);
    if (!all_went_well(&grid, result)) {
        if (!trial->struck || (result < 0 && !strstr(grid.errors, trial->cause))) {
            fprintf(stderr, "%s failed, and not for \"%s\":\n%s", trial->name, trial->cause, grid.errors);
            quick_exit(1);
        }
        if (may_lose_chunks(trial->fault) && grid.dataset >= 0)
            rewrite_old_values(&grid);
        if (count_ranks(&grid, strstr(grid.errors, "failed in the background")) > 0)
            reopen_after_loss(&grid);
        if (run_and_flush(&grid) < 0) {
            fprintf(stderr, "%s cannot be repeated:\n%s", trial->name, grid.errors);
            quick_exit(1);
        }
    }
    operation->note(&grid);
    MPI_Barrier(grid.comm);
    expect_usable_and_close(&grid);
}

static bool hdf5_survives(enum fault fault)
{
    /* HDF5 1.10 then fills chunks itself, and hangs if that write fails on one rank. */
    if (fault == FAULT_WRITE_ERROR && operation->sets_extent && !H5_VERSION_GE(1, 14, 0))
        return false;

    /* After its own shrink has failed, HDF5 has the new extent in memory and never stores it. */
    return fault != FAULT_CHUNK_READ || operation->run != shrink;
}

int main(int argc, char **argv)
{
    static const struct operation operations[] = {
        {"reopen", reopen_and_write_part, note_part},
        {"create", replace_and_write_whole, note_whole, true},
        {"shrink", shrink, note_shrink, true},
        {"read", read_part, note_nothing},
    };
    static const struct {
        const char *name, *cause;
        enum fault fault;
    } faults[] = {
        {"memory", "memory", FAULT_ALLOCATION},
        {"reserve", "No space left", FAULT_RESERVE_FROM_NOW},
        {"journal", "No space left", FAULT_JOURNAL_WRITE},
        {"mpi_write", "writ", FAULT_WRITE_ERROR},
        {"mpi_read", "read", FAULT_READ_ERROR},
        {"write", "No space left", FAULT_CHUNK_WRITE},
        {"read", "read", FAULT_CHUNK_READ},
    };

    MPI_Init(&argc, &argv);
    keep_lines_whole();
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        unsigned strikes = 0;

        if (!is_among(faults[i].name, argc, argv))
            continue;
        printf("playing %s\n", faults[i].name);
        for (operation = operations; operation < operations + COUNT_OF(operations); operation++) {
            const int victim = (int)(operation - operations) % size_of(MPI_COMM_WORLD);
            char name[32];

            if (!hdf5_survives(faults[i].fault))
                continue;
            snprintf(name, sizeof name, "%s_%s", faults[i].name, operation->name);
            strikes += sweep(name, faults[i].fault, faults[i].cause, victim, attempt);
        }
        EXPECT(strikes > 0);
    }
    MPI_Finalize();
    return 0;
}
