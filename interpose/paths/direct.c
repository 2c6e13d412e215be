/* The path of filtered datasets in writable MPI-IO files, unless they defer. */
#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/write/write.h"
#include "interpose/paths/by_hdf5.h"
#include "interpose/paths/reading.h"
#include "interpose/paths/resizing.h"
#include "interpose/paths/route.h"
#include "interpose/registry/mpi_files.h"

/* HDF5 takes one that selects nothing, and refuses any other. */
static void write_independently(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    struct failure advice = {0};

    route_record_forwarded(call, NULL, "independent");
    *failure = (struct failure){0};
    if (by_hdf5_write(call, arguments, false, failure) >= 0)
        return;
    failure_record(&advice, "HDF5 takes only collective writes to a filtered dataset; "
                            "set H5SLUICE_DEFER=1 to allow independent ones");
    call_print_failure(&call->file->file, call->dataset->dataset.label, &advice);
}

/* A rank with an invalid transfer list cannot tell what the others do, so it joins them, and fails there. */
static bool write_directly(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    const bool is_independent = path_transfer_mode(call, arguments->transfer_list) == TRANSFER_INDEPENDENT;

    if (is_independent && call->file->file.team.size > 1) {
        write_independently(call, arguments, failure);
        return true;
    }
    call_work(call);
    route_record(call, is_independent ? ROUTE_SINGLE_RANK : ROUTE_COLLECTIVE);
    mpi_files_warn_of_profiler(call->file);
    write_collectively(&call->dataset->dataset, arguments, failure);
    return true;
}

/* Only HDF5 judges the arguments, so a chunk that cannot be looked up is no failure of ours. */
static void store_chunk(struct call *call, const struct chunk_write *chunk, bool is_known)
{
    struct dataset *dataset = &call->dataset->dataset;
    const struct store *store = store_of(dataset);
    const struct grid *grid = &dataset->grid;
    struct failure ignored = {0};
    struct extent old;

    store->note(dataset->file, dataset->address, STORE_CHANGED);
    const bool is_located = is_known && dataset_refresh(dataset, &ignored) &&
                            grid_contains(grid, chunk->corner) &&
                            store->locate(dataset, grid_index(grid, chunk->corner), &old, &ignored);
    if (CALL_FORWARD(call, call->library->next.Dwrite_chunk(dataset->id, chunk->transfer_list, chunk->mask,
                                                            chunk->corner, chunk->bytes, chunk->data)) >= 0 &&
        is_located) {
        call_work(call);
        store->note_direct_write(dataset, grid_index(grid, chunk->corner), &old, chunk->mask);
    }
}

static bool write_chunk_directly(struct call *call, const struct chunk_write *given, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    struct chunk_filter filter = {.dataset = dataset};
    struct chunk_write chunk = *given;
    struct buffer stored = {0};

    call_work(call);
    if (!chunk.is_raw) {
        store_chunk(call, &chunk, !failure->failed);
        *failure = (struct failure){0};
    } else if (dataset_refresh(dataset, failure) &&
               grid_check_corner(&dataset->grid, chunk.corner, failure) &&
               chunk_filter_encode(&filter, 0, grid_index(&dataset->grid, chunk.corner), given->data, &stored,
                                   0, &chunk.bytes, &chunk.mask, failure)) {
        chunk.data = stored.bytes;
        store_chunk(call, &chunk, true);
        call_work(call);
    }
    chunk_filter_close(&filter);
    buffer_free(&stored);
    return true;
}

const struct dataset_path direct_path = {.write = write_directly,
                                         .write_chunk = write_chunk_directly,
                                         .read = reading_route_or_correct,
                                         .resize = resizing_together};
