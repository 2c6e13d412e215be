/* Writes whose log shows a choice: who owns a chunk, which I/O strategy runs, what is forwarded. For 4 ranks.
 */
#include "scenarios.h"

static const struct grid_shape sixteen_chunks = {{64, 256}, {16, 64}};

static void write_from_rank_1(const char *name, const char *policy)
{
    struct grid grid = grid_create_with("H5SLUICE_OWNER", policy, name, sixteen_chunks);

    MUST(grid_write(&grid, grid.rank == 1 ? grid_whole(&grid) : (struct box){0}, 1));
    grid_note(&grid, grid_whole(&grid), 1);
    grid_close(&grid);
}

static void balanced_one_writer(const char *name)
{
    write_from_rank_1(name, "balanced");
}

static void writer_one_writer(const char *name)
{
    write_from_rank_1(name, "writer");
}

static void balanced_already(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_OWNER", "balanced", name, sixteen_chunks);

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

/* Rank 2 has 13 of each chunk's 16 rows. */
static void writer_most_bytes(const char *name)
{
    struct grid grid =
        grid_create_with("H5SLUICE_OWNER", "writer", name, (struct grid_shape){{16, 256}, {16, 64}});
    const hsize_t first_rows[] = {0, 1, 2, 15, 16};

    MUST(grid_write(&grid, (struct box){{first_rows[grid.rank], 0}, {grid.rank == 2 ? 13 : 1, 256}}, 1));
    grid_note(&grid, grid_whole(&grid), 1);
    grid_close(&grid);
}

static void rounds(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_BUFFER", "1", name, sixteen_chunks);

    grid_write_shared(&grid, grid_whole(&grid), COLUMNS, 1);
    grid_close(&grid);
}

/* Only rank 0's settings count. */
static void settings_of_rank_0(const char *name)
{
    write_from_rank_1(name, rank_in(MPI_COMM_WORLD) == 0 ? "writer" : "balanced");
}

/* Writes four chunks for each rank, and checks what the transfer list then says was done. */
static void write_and_expect(struct grid *grid, H5D_mpio_actual_chunk_opt_mode_t expected)
{
    H5D_mpio_actual_chunk_opt_mode_t strategy;
    H5D_mpio_actual_io_mode_t mode;
    uint32_t local_cause, global_cause;

    grid_write_shared(grid, grid_whole(grid), ROWS, 1);
    MUST(H5Pget_mpio_actual_chunk_opt_mode(grid->transfer, &strategy));
    MUST(H5Pget_mpio_actual_io_mode(grid->transfer, &mode));
    MUST(H5Pget_mpio_no_collective_cause(grid->transfer, &local_cause, &global_cause));
    EXPECT(strategy == expected && mode == H5D_MPIO_CHUNK_COLLECTIVE);
    EXPECT(local_cause == H5D_MPIO_COLLECTIVE && global_cause == H5D_MPIO_COLLECTIVE);
    grid_close(grid);
}

static void at_threshold(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_LINK_THRESHOLD", "4", name, sixteen_chunks);

    write_and_expect(&grid, H5D_MPIO_LINK_CHUNK);
}

static void below_threshold(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_LINK_THRESHOLD", "5", name, sixteen_chunks);

    write_and_expect(&grid, H5D_MPIO_MULTI_CHUNK);
}

static void list_asks_for_linked(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_LINK_THRESHOLD", "1000", name, sixteen_chunks);

    MUST(H5Pset_dxpl_mpio_chunk_opt(grid.transfer, H5FD_MPIO_CHUNK_ONE_IO));
    write_and_expect(&grid, H5D_MPIO_LINK_CHUNK);
}

static void list_asks_for_multi(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_LINK_THRESHOLD", "0", name, sixteen_chunks);

    MUST(H5Pset_dxpl_mpio_chunk_opt(grid.transfer, H5FD_MPIO_CHUNK_MULTI_IO));
    write_and_expect(&grid, H5D_MPIO_MULTI_CHUNK);
}

static void list_has_threshold(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_LINK_THRESHOLD", "0", name, sixteen_chunks);

    MUST(H5Pset_dxpl_mpio_chunk_opt_num(grid.transfer, 5));
    write_and_expect(&grid, H5D_MPIO_MULTI_CHUNK);
}

/* What a transfer list says about a read. */
struct account {
    H5D_mpio_actual_chunk_opt_mode_t strategy;
    H5D_mpio_actual_io_mode_t mode;
    uint32_t local_cause, global_cause;
};

enum { PLAIN, CONVERTED, MULTI_CHUNK, TRANSFORMED, INDEPENDENT, KINDS_OF_READ };

/* The list is used again, so an account that is not renewed shows too. */
static void read_in_each_way(struct grid grid, struct account *accounts)
{
    static float values[64 * 256];

    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    MPI_Barrier(grid.comm);
    for (int kind = 0; kind < KINDS_OF_READ; kind++) {
        struct account *account = &accounts[kind];

        if (kind == MULTI_CHUNK)
            MUST(H5Pset_dxpl_mpio_chunk_opt(grid.transfer, H5FD_MPIO_CHUNK_MULTI_IO));
        if (kind == TRANSFORMED)
            MUST(H5Pset_data_transform(grid.transfer, "x+1"));
        if (kind == INDEPENDENT)
            MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_INDEPENDENT));
        MUST(H5Dread(grid.dataset, kind == CONVERTED ? H5T_NATIVE_FLOAT : H5T_NATIVE_INT, H5S_ALL, H5S_ALL,
                     grid.transfer, values));
        MUST(H5Pget_mpio_actual_chunk_opt_mode(grid.transfer, &account->strategy));
        MUST(H5Pget_mpio_actual_io_mode(grid.transfer, &account->mode));
        MUST(H5Pget_mpio_no_collective_cause(grid.transfer, &account->local_cause, &account->global_cause));
    }
    grid_close(&grid);
}

static void account_of_reads(const char *name)
{
    struct account alone[KINDS_OF_READ], routed[KINDS_OF_READ];

    read_in_each_way(grid_create_with("H5SLUICE_DISABLE", "1", "read_by_hdf5_alone", sixteen_chunks), alone);
    read_in_each_way(grid_create(name, MPI_COMM_WORLD, sixteen_chunks), routed);
    EXPECT(alone[PLAIN].mode == H5D_MPIO_CHUNK_COLLECTIVE && memcmp(alone, routed, sizeof alone) == 0);
}

static void write_and_close(struct grid grid)
{
    grid_write_shared(&grid, grid_whole(&grid), ROWS, 1);
    grid_close(&grid);
}

static void set_no_filters(hid_t creation)
{
    (void)creation;
}

static void unfiltered(const char *name)
{
    write_and_close(
        grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{8, 8}, {2, 4}, true, set_no_filters}));
}

static void set_contiguous(hid_t creation)
{
    MUST(H5Pset_layout(creation, H5D_CONTIGUOUS));
}

static void contiguous(const char *name)
{
    write_and_close(
        grid_create(name, MPI_COMM_WORLD, (struct grid_shape){{8, 8}, {2, 4}, true, set_contiguous}));
}

static void below_min_bytes(const char *name)
{
    write_and_close(
        grid_create_with("H5SLUICE_MIN_BYTES", "257", name, (struct grid_shape){{8, 8}, {2, 4}, true}));
}

static void at_min_bytes(const char *name)
{
    write_and_close(
        grid_create_with("H5SLUICE_MIN_BYTES", "256", name, (struct grid_shape){{8, 8}, {2, 4}, true}));
}

static void unlimited_is_large(const char *name)
{
    write_and_close(grid_create_with("H5SLUICE_MIN_BYTES", "1G", name, (struct grid_shape){{8, 8}, {2, 4}}));
}

static void disabled(const char *name)
{
    write_and_close(grid_create_with("H5SLUICE_DISABLE", "1", name, sixteen_chunks));
}

static void serial_driver(const char *name)
{
    if (rank_in(MPI_COMM_WORLD) != 0)
        return;
    hid_t file = MUST(H5Fcreate("serial_driver.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    struct grid grid = grid_create_in(file, name, MPI_COMM_SELF, sixteen_chunks);

    MUST(H5Pset_dxpl_mpio(grid.transfer, H5FD_MPIO_INDEPENDENT));
    write_and_close(grid);
}

#if H5_VERSION_GE(1, 14, 0)
static void other_connector(const char *name)
{
    H5VL_pass_through_info_t under = {MUST(H5VLget_connector_id_by_name("native"))};
    hid_t access = mpio_access(MPI_COMM_WORLD);

    MUST(H5Pset_vol(access, H5VL_PASSTHRU, &under));
    hid_t file = MUST(H5Fcreate("other_connector.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    write_and_close(grid_create_in(file, name, MPI_COMM_WORLD, sixteen_chunks));
    H5Pclose(access);
}
#endif

/* Filtering at once keeps the journal small; such a chunk stays with its writer. */
static void deferred_whole_chunks(const char *name)
{
    struct grid grid = grid_create_with("H5SLUICE_DEFER", "1", name, sixteen_chunks);

    write_and_expect(&grid, H5D_MPIO_LINK_CHUNK);
}

/* One call for a routed dataset and a forwarded one. */
static void mixed_multi(const char *name)
{
    struct grid grids[] = {grid_create(name, MPI_COMM_WORLD, sixteen_chunks), {.rank = 0}};
    struct box mine = box_part(grid_whole(&grids[0]), ROWS, grids[0].rank, grids[0].ranks);
    hid_t space = grid_select(&grids[0], mine);

    grids[1] = grid_create_in(grids[0].file, "mixed_multi_unfiltered", MPI_COMM_WORLD,
                              (struct grid_shape){{64, 256}, {16, 64}, true, set_no_filters});
    for (int i = 0; i < 2; i++)
        grid_note(&grids[i], grid_whole(&grids[i]), i + 1);
#if H5_VERSION_GE(1, 14, 0)
    hid_t events = MUST(H5EScreate()), spaces[] = {space, space};
    size_t unfinished;
    hbool_t failed;

    MUST(H5Dwrite_multi_async(2, ((hid_t[]){grids[0].dataset, grids[1].dataset}),
                              ((hid_t[]){H5T_NATIVE_INT, H5T_NATIVE_INT}), spaces, spaces, grids[0].transfer,
                              ((const void *[]){grids[0].model, grids[1].model}), events));
    EXPECT(H5ESwait(events, H5ES_WAIT_FOREVER, &unfinished, &failed) >= 0 && unfinished == 0 && !failed);
    MUST(H5ESclose(events));
#else
    for (int i = 0; i < 2; i++)
        MUST(H5Dwrite(grids[i].dataset, H5T_NATIVE_INT, space, space, grids[i].transfer, grids[i].model));
#endif
    H5Sclose(space);
    MUST(H5Dclose(grids[1].dataset));
    grid_leave(&grids[1]);
    grid_close(&grids[0]);
}

int main(int argc, char **argv)
{
    static const struct scenario table[] = {
        SCENARIO(balanced_one_writer),
        SCENARIO(writer_one_writer),
        SCENARIO(balanced_already),
        SCENARIO(writer_most_bytes),
        SCENARIO(rounds),
        SCENARIO(settings_of_rank_0),
        SCENARIO(at_threshold),
        SCENARIO(below_threshold),
        SCENARIO(list_asks_for_linked),
        SCENARIO(list_asks_for_multi),
        SCENARIO(list_has_threshold),
        SCENARIO(account_of_reads),
        SCENARIO(unfiltered),
        SCENARIO(contiguous),
        SCENARIO(below_min_bytes),
        SCENARIO(at_min_bytes),
        SCENARIO(unlimited_is_large),
        SCENARIO(disabled),
        SCENARIO(serial_driver),
        SCENARIO(mixed_multi),
        SCENARIO(deferred_whole_chunks),
#if H5_VERSION_GE(1, 14, 0)
        SCENARIO(other_connector),
#endif
    };

    return scenarios_main(argc, argv, table, COUNT_OF(table));
}
