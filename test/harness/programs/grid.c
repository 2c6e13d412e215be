#include "grid.h"

struct box box_part(struct box box, enum axis axis, int index, int parts)
{
    hsize_t length = box.count[axis], first = length * index / parts;

    box.start[axis] += first;
    box.count[axis] = length * (index + 1) / parts - first;
    return box;
}

static size_t box_bytes(struct box box)
{
    return box.count[ROWS] * box.count[COLUMNS] * sizeof(int);
}

int grid_value(unsigned version, hsize_t row, hsize_t column)
{
    /* Later versions are noisier in turns, so that stored chunks both grow and shrink. */
    uint64_t noise = scramble(version + (row << 20) + (column << 40)) % (1u << version % 4 * 3);

    return version == 0 ? 0 : (int)(version % 100 * 100000 + (row * 31 + column) % 9973 + noise + 1);
}

int *grid_values(struct box box, unsigned version)
{
    int *values = allocate(box_bytes(box)), *next = values;

    for (hsize_t row = 0; row < box.count[ROWS]; row++)
        for (hsize_t column = 0; column < box.count[COLUMNS]; column++)
            *next++ = grid_value(version, box.start[ROWS] + row, box.start[COLUMNS] + column);
    return values;
}

hid_t grid_creation_list(struct grid_shape shape)
{
    hid_t creation = MUST(H5Pcreate(H5P_DATASET_CREATE));

    MUST(H5Pset_chunk(creation, 2, shape.chunk));
    if (shape.set_pipeline) {
        shape.set_pipeline(creation);
    } else {
        MUST(H5Pset_shuffle(creation));
        MUST(H5Pset_deflate(creation, 4));
    }
    return creation;
}

struct grid grid_create_in(hid_t file, const char *name, MPI_Comm comm, struct grid_shape shape)
{
    struct grid grid = {.comm = comm, .rank = rank_in(comm), .ranks = size_of(comm), .file = file};
    const hsize_t maximum[] = {shape.fixed ? shape.extent[ROWS] : H5S_UNLIMITED, shape.extent[COLUMNS]};
    hid_t creation = grid_creation_list(shape), space = MUST(H5Screate_simple(2, shape.extent, maximum));

    snprintf(grid.name, sizeof grid.name, "%s", name);
    MUST(H5Fget_name(file, grid.path, sizeof grid.path));
    memcpy(grid.extent, shape.extent, sizeof grid.extent);
    grid.model = allocate(box_bytes(grid_whole(&grid)));
    grid.transfer = collective_transfer();
    grid.dataset = MUST(H5Dcreate2(file, name, H5T_NATIVE_INT, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    H5Sclose(space);
    H5Pclose(creation);
    return grid;
}

struct grid grid_create(const char *name, MPI_Comm comm, struct grid_shape shape)
{
    char path[80];

    snprintf(path, sizeof path, "%s.h5", name);
    return grid_create_in(create_file(path, comm), name, comm, shape);
}

void grid_open(struct grid *grid)
{
    grid->file = open_file(grid->path, H5F_ACC_RDWR, grid->comm);
    grid->dataset = MUST(H5Dopen2(grid->file, grid->name, H5P_DEFAULT));
}

void grid_close_file(struct grid *grid)
{
    MUST(H5Dclose(grid->dataset));
    MUST(H5Fclose(grid->file));
}

void grid_resize(struct grid *grid, hsize_t rows)
{
    size_t old_bytes = box_bytes(grid_whole(grid));

    grid->extent[ROWS] = rows;
    MUST(H5Dset_extent(grid->dataset, grid->extent));

    size_t bytes = box_bytes(grid_whole(grid));
    int *model = memcpy(allocate(bytes), grid->model, bytes < old_bytes ? bytes : old_bytes);
    free(grid->model);
    grid->model = model;
}

void grid_leave(struct grid *grid)
{
    if (grid->rank == 0) {
        char path[80];
        size_t bytes = box_bytes(grid_whole(grid));

        snprintf(path, sizeof path, "%s.expected", grid->name);
        FILE *expected = fopen(path, "wb");
        EXPECT(expected && fprintf(expected, "%s\n%s\n", grid->path, grid->name) > 0);
        EXPECT(fwrite(grid->model, 1, bytes, expected) == bytes && fclose(expected) == 0);
    }
    H5Pclose(grid->transfer);
    free(grid->model);
    grid->model = NULL;
}

void grid_close(struct grid *grid)
{
    grid_close_file(grid);
    grid_leave(grid);
}

struct box grid_whole(const struct grid *grid)
{
    return (struct box){.count = {grid->extent[ROWS], grid->extent[COLUMNS]}};
}

hid_t grid_select(const struct grid *grid, struct box box)
{
    hid_t space = MUST(H5Screate_simple(2, grid->extent, NULL));

    MUST(H5Sselect_hyperslab(space, H5S_SELECT_SET, box.start, NULL, box.count, NULL));
    return space;
}

static herr_t append_description(unsigned depth, const H5E_error2_t *error, void *context)
{
    struct grid *grid = context;
    size_t used = strlen(grid->errors);

    (void)depth;
    snprintf(grid->errors + used, sizeof grid->errors - used, "%s\n", error->desc);
    return 0;
}

herr_t grid_try(struct grid *grid, herr_t result)
{
    grid->errors[0] = '\0';
    MUST(H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, append_description, grid));
    return result;
}

herr_t grid_write(struct grid *grid, struct box box, unsigned version)
{
    hid_t file_space = grid_select(grid, box), memory_space = MUST(H5Screate_simple(2, box.count, NULL));
    int *values = grid_values(box, version);
    herr_t result = grid_try(
        grid, H5Dwrite(grid->dataset, H5T_NATIVE_INT, memory_space, file_space, grid->transfer, values));

    explicit_bzero(values, box_bytes(box));
    free(values);
    H5Sclose(memory_space);
    H5Sclose(file_space);
    return result;
}

void grid_note(struct grid *grid, struct box box, unsigned version)
{
    for (hsize_t row = box.start[ROWS]; row < box.start[ROWS] + box.count[ROWS]; row++)
        for (hsize_t column = box.start[COLUMNS]; column < box.start[COLUMNS] + box.count[COLUMNS]; column++)
            grid->model[row * grid->extent[COLUMNS] + column] = grid_value(version, row, column);
}

void grid_write_shared(struct grid *grid, struct box box, enum axis axis, unsigned version)
{
    MUST(grid_write(grid, box_part(box, axis, grid->rank, grid->ranks), version));
    grid_note(grid, box, version);
}

static bool reads_as(const struct grid *grid, struct box box, hid_t transfer, const int *expected)
{
    hid_t file_space = grid_select(grid, box), memory_space = MUST(H5Screate_simple(2, box.count, NULL));
    int *values = allocate(box_bytes(box));

    MUST(H5Dread(grid->dataset, H5T_NATIVE_INT, memory_space, file_space, transfer, values));
    bool same = memcmp(values, expected, box_bytes(box)) == 0;
    free(values);
    H5Sclose(memory_space);
    H5Sclose(file_space);
    return same;
}

bool grid_holds(const struct grid *grid, struct box box, unsigned version)
{
    int *expected = grid_values(box, version);
    bool same = reads_as(grid, box, H5P_DEFAULT, expected);

    free(expected);
    return same;
}

void grid_expect(const struct grid *grid, hid_t transfer)
{
    EXPECT(reads_as(grid, grid_whole(grid), transfer, grid->model));
}
