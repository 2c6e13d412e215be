/* Writes that would go wrong through HDF5's stale filter masks and per-rank caches, but for a workaround. */
#include "scenarios.h"

enum { CHUNK_ROWS = 6, CHUNK_COLUMNS = 14 };

/* The barriers are for deferred writes, which other ranks see only once the program has ordered them. */
static void write_in_order(struct grid *grid, struct box box, enum axis axis, unsigned version)
{
    MPI_Barrier(grid->comm);
    grid_write_shared(grid, box, axis, version);
    MPI_Barrier(grid->comm);
}

static void set_picky(hid_t creation)
{
    own_filters_add(creation, FILTER_PICKY, 1);
}

static void set_picky_same_size(hid_t creation)
{
    own_filters_add(creation, FILTER_PICKY_SAME_SIZE, 1);
}

/* The next version after `version` of the chunk at `row` that the picky filters decline, or accept. */
static unsigned find_version(hsize_t row, unsigned version, bool declined)
{
    for (bool found = false; !found;) {
        int *values = grid_values((struct box){{row, 0}, {CHUNK_ROWS, CHUNK_COLUMNS}}, ++version);

        found = own_filters_decline(values, CHUNK_ROWS * CHUNK_COLUMNS * sizeof *values) == declined;
        free(values);
    }
    return version;
}

/* Rewrites the last chunk so that its mask changes each time, and reads it in every way. */
static void flip_mask(struct grid *grid, bool end_declined)
{
    struct box last = {{grid->extent[ROWS] - CHUNK_ROWS, 0}, {CHUNK_ROWS, CHUNK_COLUMNS}};
    unsigned version = 1;

    for (int left = 3; left >= 0; left--) {
        bool declined = end_declined != left % 2;
        char stored[CHUNK_ROWS * CHUNK_COLUMNS * sizeof(int) + 1];
        uint32_t mask;

        version = find_version(last.start[ROWS], version, declined);
        write_in_order(grid, last, COLUMNS, version);
        EXPECT(grid_holds(grid, last, version));
        grid_expect(grid, grid->transfer);
        EXPECT(read_chunk(grid->dataset, last.start, &mask, stored, sizeof stored) >= 0 && mask == declined);
    }
}

static struct grid create_picky(const char *name, hsize_t chunks, bool fixed, void (*set_pipeline)(hid_t))
{
    struct grid_shape shape = {
        {chunks * CHUNK_ROWS, CHUNK_COLUMNS}, {CHUNK_ROWS, CHUNK_COLUMNS}, fixed, set_pipeline};
    char path[80];

    /* The newer format has an index of its own for a fixed dataset of one chunk. */
    H5F_libver_t format = fixed ? H5F_LIBVER_V110 : H5F_LIBVER_EARLIEST;
    snprintf(path, sizeof path, "%s.h5", name);
    struct grid grid =
        grid_create_in(create_file_in_format(path, MPI_COMM_WORLD, format), name, MPI_COMM_WORLD, shape);
    write_in_order(&grid, grid_whole(&grid), COLUMNS, 1);
    return grid;
}

/* Calls `play` on datasets of one chunk and of many, with the old index and the new, ending on either mask.
 */
static void in_all_variants(const char *name, void (*set_pipeline)(hid_t), void (*play)(struct grid *))
{
    for (int variant = 0; variant < 8; variant++) {
        char own_name[64];

        snprintf(own_name, sizeof own_name, "%s_%d", name, variant);
        struct grid grid = create_picky(own_name, variant & 1 ? 5 : 1, variant & 2, set_pipeline);
        flip_mask(&grid, variant & 4);
        play(&grid);
        grid_close(&grid);
    }
}

static void merge_into_last_chunk(struct grid *grid)
{
    write_in_order(grid, (struct box){{grid->extent[ROWS] - 2, 1}, {1, 9}}, COLUMNS, 77);
    grid_expect(grid, H5P_DEFAULT);
}

static void shrink_through_last_chunk(struct grid *grid)
{
    MPI_Barrier(grid->comm);
    grid_resize(grid, grid->extent[ROWS] - 2);
    grid_expect(grid, H5P_DEFAULT);
    merge_into_last_chunk(grid);
}

static void mask_changes_at_same_size(const char *name)
{
    in_all_variants(name, set_picky_same_size, merge_into_last_chunk);
}

static void mask_changes_before_shrink(const char *name)
{
    in_all_variants(name, set_picky, shrink_through_last_chunk);
}

static void mask_changes_at_same_size_before_shrink(const char *name)
{
    in_all_variants(name, set_picky_same_size, shrink_through_last_chunk);
}

/* The shrink must see the mask of the commit just before it, with no read between to refresh the caches. */
static void shrink_straight_after_write(const char *name)
{
    for (int variant = 0; variant < 8; variant++) {
        char own_name[64];

        snprintf(own_name, sizeof own_name, "%s_%d", name, variant);
        struct grid grid = create_picky(own_name, variant & 1 ? 5 : 1, variant & 2, set_picky);
        struct box last = {{grid.extent[ROWS] - CHUNK_ROWS, 0}, {CHUNK_ROWS, CHUNK_COLUMNS}};

        write_in_order(&grid, last, COLUMNS, find_version(last.start[ROWS], 1, !(variant & 4)));
        write_in_order(&grid, last, COLUMNS, find_version(last.start[ROWS], 1, variant & 4));
        grid_resize(&grid, grid.extent[ROWS] - 2);
        grid_close(&grid);
    }
}

/* A serial program stored chunks that skipped every filter. Our codecs must honour the mask, then clear it.
 */
static void old_chunks_with_masks(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{16, 32}, {8, 32}});

    grid_close_file(&grid);
    for (hsize_t row = 0; row < 16; row += 8) {
        struct box chunk = {{row, 0}, {8, 32}};

        grid_note(&grid, chunk, 1);
        if (grid.rank == 0) {
            grid.file = MUST(H5Fopen(grid.path, H5F_ACC_RDWR, H5P_DEFAULT));
            grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
            MUST(H5Dwrite_chunk(grid.dataset, H5P_DEFAULT, 3, chunk.start, sizeof(int[8][32]),
                                grid.model + row * 32));
            grid_close_file(&grid);
        }
    }
    MPI_Barrier(grid.comm);
    grid_open(&grid);
    grid_expect(&grid, H5P_DEFAULT);
    grid_expect(&grid, grid.transfer);
    write_in_order(&grid, (struct box){{9, 3}, {4, 20}}, COLUMNS, 2);
    grid_expect(&grid, grid.transfer);
    grid_close(&grid);
}

/* Every rank makes the same direct write, which changes the chunk's mask behind HDF5's cache. */
static void direct_write_changes_mask(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{16, 32}, {8, 32}});
    struct box chunk = {{8, 0}, {8, 32}};

    write_in_order(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_note(&grid, chunk, 2);
    MUST(H5Dwrite_chunk(grid.dataset, H5P_DEFAULT, 3, chunk.start, sizeof(int[8][32]), grid.model + 8 * 32));
    MPI_Barrier(grid.comm);
    grid_expect(&grid, H5P_DEFAULT);
    grid_expect(&grid, grid.transfer);
    write_in_order(&grid, (struct box){{9, 3}, {4, 20}}, COLUMNS, 3);
    grid_close(&grid);
}

static void set_picky_and_late(hid_t creation)
{
    set_picky_same_size(creation);
    MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_LATE));
}

/* The first chunk to be stored makes HDF5 allocate all, with zeros, which the filter declines. */
static void late_allocation(const char *name)
{
    struct grid grid = create_picky(name, 9, false, set_picky_and_late);

    grid_expect(&grid, H5P_DEFAULT);
    grid_close(&grid);
}

static void set_picky_and_early(hid_t creation)
{
    set_picky_same_size(creation);
    MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
}

static haddr_t place_of_first_chunk(const struct grid *grid)
{
    haddr_t address;
    hsize_t bytes;
    unsigned mask;

    MUST(H5Fflush(grid->file, H5F_SCOPE_LOCAL));
    MUST(H5Dget_chunk_info_by_coord(grid->dataset, (hsize_t[]){0, 0}, &mask, &address, &bytes));
    return address;
}

/* A dataset of zeros in the file: a new one, or a copy of `original`. */
static struct grid make_blank(hid_t file, const char *name, const struct grid *original)
{
    const struct grid_shape shape = {
        {CHUNK_ROWS, CHUNK_COLUMNS}, {CHUNK_ROWS, CHUNK_COLUMNS}, true, set_picky_and_early};
    struct grid grid = grid_create_in(file, name, MPI_COMM_WORLD, shape);

    if (original) {
        MUST(H5Dclose(grid.dataset));
        MUST(H5Ldelete(file, name, H5P_DEFAULT));
        MUST(H5Ocopy(original->file, original->name, file, name, H5P_DEFAULT, H5P_DEFAULT));
        MPI_Barrier(grid.comm);
        grid.dataset = MUST(H5Dopen2(file, name, H5P_DEFAULT));
    }
    return grid;
}

/* The new dataset's chunk of zeros has the place and size of the deleted one's chunk, but another mask. */
static void reuse_address(hid_t file, const char *name, const struct grid *original)
{
    struct grid grid = make_blank(file, name, original);

    write_in_order(&grid, grid_whole(&grid), COLUMNS, find_version(0, 1, false));
    const haddr_t place = place_of_first_chunk(&grid);
    MUST(H5Dclose(grid.dataset));
    MUST(H5Ldelete(file, name, H5P_DEFAULT));
    grid_leave(&grid);

    grid = make_blank(file, name, original);
    EXPECT(place_of_first_chunk(&grid) == place);
    grid_expect(&grid, H5P_DEFAULT);
    merge_into_last_chunk(&grid);
    grid_close(&grid);
}

static void created_where_one_was_deleted(const char *name)
{
    reuse_address(create_file("created.h5", MPI_COMM_WORLD), name, NULL);
}

static void copied_where_one_was_deleted(const char *name)
{
    struct grid original = make_blank(create_file("original.h5", MPI_COMM_WORLD), "original", NULL);

    MUST(H5Fflush(original.file, H5F_SCOPE_LOCAL));
    reuse_address(create_file("copied.h5", MPI_COMM_WORLD), name, &original);
    grid_close(&original);
}

/* A handle that has never been used keeps HDF5's cache alive all the same. */
static void stale_mask_outlives_its_handle(const char *name)
{
    struct grid grid = create_picky(name, 1, false, set_picky_same_size);
    hid_t idle = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));

    for (int declined = 0; declined < 2; declined++) {
        write_in_order(&grid, grid_whole(&grid), COLUMNS, find_version(0, 1, declined));
        MUST(H5Dclose(grid.dataset));
        grid.dataset = MUST(H5Dopen2(grid.file, name, H5P_DEFAULT));
        grid_expect(&grid, H5P_DEFAULT);
    }
    MUST(H5Dclose(idle));
    grid_close(&grid);
}

/* A read on one rank could evict the chunks that the shrink dirtied, and allocate space on that rank alone.
 */
static void lone_read_after_shrink(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{1024, 2560}, {256, 256}});

    write_in_order(&grid, grid_whole(&grid), COLUMNS, 3);
    grid_resize(&grid, 900);
    if (grid.rank == grid.ranks - 1)
        grid_expect(&grid, H5P_DEFAULT);
    write_in_order(&grid, (struct box){{700, 100}, {190, 2000}}, COLUMNS, 2);
    grid_close(&grid);
}

/* In HDF5 1.10.8 a rank's cache decides which of a shrink's metadata reads are collective. */
static void lone_read_before_shrink(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{32, 32}, {8, 16}});

    write_in_order(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_close_file(&grid);
    grid_open(&grid);
    if (grid.rank == grid.ranks - 1)
        grid_expect(&grid, H5P_DEFAULT);
    grid_resize(&grid, 16);
    grid_close(&grid);
}

/* Chunks that a rank has read stay in its cache; it must not go on seeing them after a write. */
static void cached_chunks_are_replaced(const char *name)
{
    struct grid grid = grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{16, 32}, {8, 16}});
    struct grid other_handle = grid;

    other_handle.dataset = MUST(H5Oopen(grid.file, name, H5P_DEFAULT));
    for (unsigned version = 1; version <= 4; version++) {
        write_in_order(version % 2 ? &grid : &other_handle, grid_whole(&grid), COLUMNS, version);
        grid_expect(&grid, H5P_DEFAULT);
        grid_expect(&other_handle, H5P_DEFAULT);
    }
    MUST(H5Oclose(other_handle.dataset));
    grid_close(&grid);
}

/* A handle that h5sluice kept for itself would make the close fail, or leave the file open. */
static void no_handle_is_left(const char *name)
{
    struct grid_shape shape = {{16, 32}, {8, 16}, .set_pipeline = set_picky};
    struct grid grid = grid_create(name, MPI_COMM_WORLD, shape);

    write_in_order(&grid, grid_whole(&grid), COLUMNS, 1);
    EXPECT(H5Fget_obj_count(grid.file, H5F_OBJ_ALL) == 2);
    grid_close(&grid);
    EXPECT(H5Fget_obj_count(H5F_OBJ_ALL, H5F_OBJ_FILE | H5F_OBJ_DATASET) == 0);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(mask_changes_at_same_size),
        SCENARIO(mask_changes_before_shrink),
        SCENARIO(mask_changes_at_same_size_before_shrink),
        SCENARIO(shrink_straight_after_write),
        SCENARIO(old_chunks_with_masks),
        SCENARIO(direct_write_changes_mask),
        SCENARIO(late_allocation),
        SCENARIO(created_where_one_was_deleted),
        SCENARIO(copied_where_one_was_deleted),
        SCENARIO(stale_mask_outlives_its_handle),
        SCENARIO(lone_read_after_shrink),
        SCENARIO(lone_read_before_shrink),
        SCENARIO(cached_chunks_are_replaced),
        SCENARIO(no_handle_is_left),
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
