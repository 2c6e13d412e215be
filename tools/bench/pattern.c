#include "tools/bench/pattern.h"

#include "support/numbers.h"
#include "tools/bench/job.h"

#include <stdlib.h>

static void reserve(struct writes *writes, size_t count)
{
    writes->count = count;
    writes->each = job_allocate(count, sizeof *writes->each);
}

/*
 * A write with nothing selected yet, from a buffer of `memory_shape`. HDF5 is much faster when that matches
 * the shape of the selection in the file, so it always does where it can.
 */
static struct write start_write(const struct grid *grid, const struct shape *memory_shape)
{
    struct write write = {
        .memory_space = CHECKED(H5Screate_simple(memory_shape->dims, memory_shape->length, NULL)),
        .file_space = CHECKED(H5Screate_simple(grid->shape.dims, grid->shape.length, NULL)),
        .values = job_allocate(shape_elements(memory_shape), grid->source->element_bytes),
    };
    CHECKED(H5Sselect_none(write.file_space));
    if (shape_elements(memory_shape) == 0)
        CHECKED(H5Sselect_none(write.memory_space));
    return write;
}

struct write write_box(const struct grid *grid, const struct box *box)
{
    struct write write = start_write(grid, &box->shape);
    write.box = *box;
    box_select(box, write.file_space);
    grid_copy_box(grid, box, write.values);
    return write;
}

static void prepare_whole(struct writes *writes, const struct grid *grid)
{
    const struct box share = grid_share(grid, 0, job_rank, job_ranks);
    reserve(writes, 1);
    writes->each[0] = write_box(grid, &share);
}

static void prepare_one_rank(struct writes *writes, const struct grid *grid)
{
    struct box share = {.shape = grid->shape};
    if (job_rank > 0)
        share.shape.length[0] = 0;
    reserve(writes, 1);
    writes->each[0] = write_box(grid, &share);
}

/* Each rank writes the same band of columns in every chunk. */
static void prepare_split(struct writes *writes, const struct grid *grid)
{
    const int last = grid->shape.dims - 1;
    const hsize_t width = grid->chunk.length[last];
    job_require(grid->shape.length[last] % width == 0, EXIT_USAGE,
                "the split pattern needs a --shape whose last length is a multiple of the chunk's");
    const hsize_t across = grid->shape.length[last] / width;
    const hsize_t first = width * (hsize_t)job_rank / (hsize_t)job_ranks;
    const hsize_t band = width * (hsize_t)(job_rank + 1) / (hsize_t)job_ranks - first;

    struct box bands = {.shape = grid->shape};
    bands.shape.length[last] = across * band;
    reserve(writes, 1);
    writes->each[0] = start_write(grid, &bands.shape);
    if (band == 0)
        return;

    unsigned char *to = writes->each[0].values;
    for (hsize_t index = 0; index < shape_elements(&bands.shape); index += band) {
        hsize_t at[GRID_MAX_DIMS];
        box_locate(&bands, index, at);
        at[last] = at[last] / band * width + first;
        to = grid_copy_run(grid, at, band, to);
    }

    hsize_t start[GRID_MAX_DIMS] = {0};
    struct shape stride = grid->shape;
    struct shape block = grid->shape;
    hsize_t count[GRID_MAX_DIMS];
    for (int d = 0; d < last; d++)
        count[d] = 1;
    start[last] = first;
    stride.length[last] = width;
    count[last] = across;
    block.length[last] = band;
    CHECKED(H5Sselect_hyperslab(writes->each[0].file_space, H5S_SELECT_SET, start, stride.length, count,
                                block.length));
}

/* Each rank writes its whole chunks a row at a time. */
static void prepare_tiny(struct writes *writes, const struct grid *grid)
{
    const int last = grid->shape.dims - 1;
    const struct box share = grid_share(grid, 0, job_rank, job_ranks);
    const hsize_t width = share.shape.length[last];
    const hsize_t rows = width ? shape_elements(&share.shape) / width : 0;

    reserve(writes, (size_t)job_largest((double)rows));
    for (size_t i = 0; i < writes->count; i++) {
        struct box row = {.shape.dims = share.shape.dims};
        for (int d = 0; d < last; d++)
            row.shape.length[d] = 1;
        if (i < rows) {
            row.shape.length[last] = width;
            box_locate(&share, i * width, row.start);
        }
        writes->each[i] = write_box(grid, &row);
    }
}

/* The elements are dealt to the ranks in turn, and each rank lists its own in a random order. */
static void prepare_points(struct writes *writes, const struct grid *grid)
{
    const struct box all = {.shape = grid->shape};
    const size_t dims = (size_t)grid->shape.dims;
    const hsize_t ranks = (hsize_t)job_ranks;
    const hsize_t count = (shape_elements(&grid->shape) + ranks - 1 - (hsize_t)job_rank) / ranks;

    hsize_t *order = job_allocate(count, sizeof *order);
    for (hsize_t i = 0; i < count; i++) {
        hsize_t other = hash_mix((uint64_t)job_rank, i) % (i + 1);
        order[i] = order[other];
        order[other] = i * ranks + (hsize_t)job_rank;
    }

    reserve(writes, 1);
    writes->each[0] = start_write(grid, &(struct shape){1, {count}});
    hsize_t *points = job_allocate(count, dims * sizeof *points);
    unsigned char *to = writes->each[0].values;
    for (hsize_t i = 0; i < count; i++) {
        box_locate(&all, order[i], points + i * dims);
        to = grid_copy_run(grid, points + i * dims, 1, to);
    }
    if (count > 0)
        CHECKED(H5Sselect_elements(writes->each[0].file_space, H5S_SELECT_SET, count, points));
    free(points);
    free(order);
}

/* A step is one index of the slowest dimension. In each, this rank writes `part` of every variable. */
static void prepare_steps(struct writes *writes, const struct grid *grid, struct box part)
{
    job_require(grid->shape.dims > 1, EXIT_USAGE, "a pattern of steps needs two or more dimensions");
    part.shape.length[0] = 1;

    reserve(writes, grid->shape.length[0] * grid->variables);
    for (size_t i = 0; i < writes->count; i++) {
        const unsigned variable = (unsigned)(i % grid->variables);
        const struct grid one = grid_of_variable(grid, variable);
        part.start[0] = i / grid->variables;
        writes->each[i] = write_box(&one, &part);
        writes->each[i].variable = variable;
    }
}

/* Each rank keeps to its own columns of chunks. */
static void prepare_columns(struct writes *writes, const struct grid *grid)
{
    prepare_steps(writes, grid, grid_share(grid, 1, job_rank, job_ranks));
}

/* Each rank has a band of rows, wherever the chunks end. */
static void prepare_rows(struct writes *writes, const struct grid *grid)
{
    const hsize_t rows = grid->shape.length[1];
    struct box band = {.shape = grid->shape};

    band.start[1] = rows * (hsize_t)job_rank / (hsize_t)job_ranks;
    band.shape.length[1] = rows * (hsize_t)(job_rank + 1) / (hsize_t)job_ranks - band.start[1];
    prepare_steps(writes, grid, band);
}

static void prepare_all(struct writes *writes, const struct grid *grid)
{
    reserve(writes, 1);
    writes->each[0] = write_box(grid, &(struct box){.shape = grid->shape});
}

/* Each rank goes through its own rows, a band at a time, and through all steps in each. */
static void prepare_bands(struct writes *writes, const struct grid *grid)
{
    enum { BAND_ROWS = 24 };

    job_require(grid->shape.dims > 1, EXIT_USAGE, "a pattern of bands needs two or more dimensions");
    const hsize_t rows = grid->shape.length[1], bands = divide_up(rows, (hsize_t)job_ranks * BAND_ROWS);
    reserve(writes, bands);
    for (size_t i = 0; i < bands; i++) {
        struct box band = {.shape = grid->shape};
        band.start[1] = smaller(((hsize_t)job_rank * bands + i) * BAND_ROWS, rows);
        band.shape.length[1] = smaller(BAND_ROWS, rows - band.start[1]);
        writes->each[i] = write_box(grid, &band);
    }
}

static void prepare_elements(struct writes *writes, const struct grid *grid, size_t count, bool at_random)
{
    const struct box all = {.shape = grid->shape};

    reserve(writes, count);
    for (size_t i = 0; i < count; i++) {
        struct box element = {.shape.dims = grid->shape.dims};
        for (int d = 0; d < grid->shape.dims; d++)
            element.shape.length[d] = 1;
        box_locate(&all, (at_random ? hash_mix((uint64_t)job_rank, i) : i) % shape_elements(&grid->shape),
                   element.start);
        writes->each[i] = write_box(grid, &element);
    }
}

static void prepare_in_order(struct writes *writes, const struct grid *grid)
{
    prepare_elements(writes, grid, 30000, false);
}

static void prepare_at_random(struct writes *writes, const struct grid *grid)
{
    prepare_elements(writes, grid, 300, true);
}

/* The default sizes keep HDF5 alone to about a second for a write, except when it goes by steps. */
const struct pattern patterns[PATTERNS] = {
    {"whole", "each rank writes whole chunks", prepare_whole, .rank_bytes = 24 * MIB, .chunk_bytes = MIB},
    {"split", "every chunk is split between the ranks", prepare_split, .rank_bytes = 24 * MIB,
     .chunk_bytes = MIB},
    {"one-rank", "one rank holds all the data", prepare_one_rank, .rank_bytes = 24 * MIB, .chunk_bytes = MIB},
    {"tiny", "thousands of writes of one row each", prepare_tiny, .rank_bytes = 2 * MIB,
     .chunk_bytes = 16 * KIB},
    {"points", "point selections in random order", prepare_points, .rank_bytes = 512 * KIB,
     .chunk_bytes = 128 * KIB},
    {"append", "one step at a time into deep chunks", prepare_columns, .shape = {3, {32, 504, 504}},
     .chunk = {3, {16, 126, 126}}, .extends = true, .defers = true},
    {"independent", "independent writes of whole chunks", prepare_whole, .rank_bytes = 24 * MIB,
     .chunk_bytes = MIB, .independent = true, .defers = true},
    {"history", "a record of many variables in each step", prepare_rows, .shape = {3, {4, 180, 360}},
     .variables = 120, .extends = true},
    {"reopen", "the file is opened again for each record", prepare_rows, .shape = {3, {200, 2, 360}},
     .variables = 1, .extends = true, .reopens = true},
    {"compute", "each step is written after 80 ms of work", prepare_columns, .shape = {3, {20, 1024, 2048}},
     .chunk = {3, {1, 128, 2048}}, .work_seconds = 0.08},
    {"read-whole", "each rank reads whole chunks", prepare_whole, .rank_bytes = 24 * MIB, .chunk_bytes = MIB,
     .reads = true},
    {"read-split", "each rank reads a part of every chunk", prepare_split, .rank_bytes = 24 * MIB,
     .chunk_bytes = MIB, .reads = true},
    {"read-all", "every rank reads everything", prepare_all, .rank_bytes = 24 * MIB, .chunk_bytes = MIB,
     .reads = true},
    {"read-bands", "independent bands of 24 rows through all chunks", prepare_bands,
     .shape = {3, {12, 512, 512}}, .chunk = {3, {1, 512, 512}}, .independent = true, .reads = true},
    {"read-in-order", "30,000 single elements in order", prepare_in_order, .rank_bytes = 4 * MIB,
     .chunk_bytes = MIB, .independent = true, .reads = true},
    {"read-at-random", "300 single elements at random", prepare_at_random, .rank_bytes = 24 * MIB,
     .chunk_bytes = MIB, .independent = true, .reads = true},
};

void writes_free(struct writes *writes)
{
    for (size_t i = 0; i < writes->count; i++) {
        H5Sclose(writes->each[i].memory_space);
        H5Sclose(writes->each[i].file_space);
        free(writes->each[i].values);
    }
    free(writes->each);
}
