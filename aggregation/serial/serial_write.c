#include "aggregation/serial/serial_write.h"

#include "aggregation/request/box.h"
#include "aggregation/store/serial/serial_store.h"
#include "aggregation/write/write.h"
#include "support/hdf5/error_stack.h"

/* From here on the threads can share a write, even of one chunk. */
#define DIRECT_BYTES (256 * KIB)

/* A smaller chunk is encoded in about the time that it takes to copy it and wake a thread. */
#define AHEAD_BYTES (8 * KIB)

/* A file that gets less than this in whole chunks does not pay for a thread. */
#define WARM_UP_BYTES (256 * KIB)

enum { MISSES_PER_SKIP = 4, MOST_SKIPS = 63 };

struct box {
    uint64_t first[MAX_DIMENSIONS], last[MAX_DIMENSIONS];
};

bool serial_write_is_promising(struct serial_writes *writes, const struct dataset *dataset,
                               const struct arguments *arguments)
{
    const uint64_t least_bytes = larger(AHEAD_BYTES, smaller(dataset->grid.chunk_bytes, DIRECT_BYTES));

    if (dataset->is_virtual || dataset->needs_hdf5_filters || dataset->raw_edges ||
        !request_may_reach(dataset, arguments, least_bytes))
        return false;
    if (writes->skips == 0)
        return true;
    writes->skips--;
    return false;
}

/* False unless all of a box is selected, each element once and in order. */
static bool find_box(struct box *box, const struct grid *grid, hid_t space, uint64_t elements)
{
    uint64_t volume = 1;

    if (space != H5S_ALL && (space <= SPACE_FROM_LIST || h5.Sget_select_type(space) == H5S_SEL_POINTS ||
                             h5.Sget_select_bounds(space, box->first, box->last) < 0))
        return false;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        if (space == H5S_ALL)
            box->first[d] = 0, box->last[d] = grid->extent[d] - 1;
        volume *= box->last[d] - box->first[d] + 1;
    }
    return volume == elements;
}

/* Lists the pieces that are whole chunks, and that no call has had whole before. Gives their bytes. */
static uint64_t list_new(struct pieces *list, struct dataset *dataset, const struct pieces *pieces)
{
    const struct grid *grid = &dataset->grid;
    uint64_t bytes = 0;

    for (const struct piece *piece = pieces->items; piece < pieces->items + pieces->count; piece++)
        if (piece->bytes == grid_elements_inside(grid, piece->chunk, grid->extent) * grid->element_bytes &&
            dataset_meet_chunk(dataset, piece->chunk) && pieces_add(list, piece, NULL))
            bytes += piece->bytes;
    return bytes;
}

/*
 * Under late allocation the first store would make HDF5 fill every chunk. Without a codec nothing is gained.
 * And the store needs a second chunk, to recover from a failure.
 */
static bool may_store(const struct dataset *dataset)
{
    bool has_codec = false, has_second = false;

    for (size_t i = 0; i < dataset->filter_count; i++)
        has_codec |= dataset->filters[i].id != FILTER_SHUFFLE && dataset->filters[i].id != FILTER_FLETCHER32;
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        has_second |= dataset->grid.chunks[d] > 1;
    return has_codec && has_second && !dataset->allocates_late;
}

static bool are_absent(const struct dataset *dataset, const struct pieces *pieces)
{
    enum chunk_state state = CHUNK_ABSENT;

    for (size_t i = 0; i < pieces->count && state == CHUNK_ABSENT; i++)
        state = serial_store_probe(dataset, pieces->items[i].chunk);
    return state == CHUNK_ABSENT || state == CHUNK_WITHOUT_INDEX;
}

static bool hand_to_hdf5(const struct dataset *dataset, struct request *request, const struct piece *piece,
                         const struct box *box, struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    struct buffer *room = &dataset->file->engine->bases;
    uint64_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];

    if (!buffer_reserve(room, piece->bytes, 0, failure) ||
        !request->source.read(&request->source, piece, 0, room->bytes, piece->bytes, failure))
        return false;
    grid_corner(grid, piece->chunk, start);
    for (unsigned d = 0; d < grid->dimensions; d++) {
        const uint64_t end = smaller(start[d] + grid->chunk[d], box->last[d] + 1);
        start[d] = larger(start[d], box->first[d]);
        count[d] = end - start[d];
    }
    const struct arguments part = box_open(dataset, start, count, count, room->bytes);
    const bool written = real_hdf5_check(h5.Dwrite(dataset->id, part.memory_type, part.memory_space,
                                                   part.file_space, H5P_DEFAULT, part.buffer),
                                         "writing part of a chunk", failure);
    if (!written)
        error_stack_keep();
    box_close(&part);
    return written;
}

/* Both lists are in order of chunk. */
static bool store(struct dataset *dataset, struct request *request, const struct pieces *whole,
                  const struct box *box, struct failure *failure)
{
    const struct pieces *all = &request->pieces;
    size_t stored = 0;

    write_pieces(dataset, whole, &request->source, H5P_DEFAULT, failure);
    for (const struct piece *piece = all->items; piece < all->items + all->count && !failure->failed; piece++)
        if (stored < whole->count && whole->items[stored].chunk == piece->chunk)
            stored++;
        else
            hand_to_hdf5(dataset, request, piece, box, failure);

    /* Writing an element twice does no harm, and HDF5 may need less memory. */
    if (!failure_is(failure, FAILURE_NO_MEMORY))
        return true;
    *failure = (struct failure){0};
    return false;
}

static void encode_ahead(struct serial_writes *writes, const struct dataset *dataset,
                         const struct pieces *whole, uint64_t bytes, struct source *source)
{
    dataset->file->whole_chunk_bytes += bytes;
    if (dataset->file->whole_chunk_bytes < WARM_UP_BYTES || dataset->grid.chunk_bytes < AHEAD_BYTES)
        return;
    for (size_t i = 0; i < whole->count; i++)
        gzip_filter_encode_ahead(&writes->ahead, dataset, &whole->items[i], source);
}

bool serial_write(struct serial_writes *writes, struct dataset *dataset, const struct arguments *arguments,
                  struct failure *failure)
{
    struct pieces whole = {0};
    struct request request;
    struct box box;
    bool made = false;

    /* HDF5 is the judge of arguments that we cannot take. */
    const bool is_box =
        request_open(&request, dataset, arguments, TO_FILE, &(struct failure){0}) && request.bytes > 0 &&
        !request.conversion.kept &&
        find_box(&box, &dataset->grid, arguments->file_space, request.bytes / dataset->grid.element_bytes);
    const uint64_t bytes = is_box ? list_new(&whole, dataset, &request.pieces) : 0;

    writes->misses = bytes > 0 ? 0 : writes->misses + 1;
    writes->skips = (unsigned)smaller(writes->misses / MISSES_PER_SKIP, MOST_SKIPS);
    if (bytes >= DIRECT_BYTES && may_store(dataset) && are_absent(dataset, &whole)) {
        writes->has_stored = true;
        made = store(dataset, &request, &whole, &box, failure);
    } else {
        encode_ahead(writes, dataset, &whole, bytes, &request.source);
    }
    pieces_free(&whole);
    request_close(&request);
    return made;
}

/* Of a dataset that cannot grow. Gives the bytes selected, or 0 if only HDF5 can judge the selection. */
static uint64_t find_bounds(struct box *box, const struct dataset *dataset, hid_t space)
{
    const struct grid *grid = &dataset->grid;

    if (space == H5S_ALL) {
        for (unsigned d = 0; d < grid->dimensions; d++)
            box->first[d] = 0, box->last[d] = grid->extent[d] - 1;
        return dataset->max_bytes;
    }
    const int64_t elements =
        space > SPACE_FROM_LIST && h5.Iget_type(space) == H5I_DATASPACE ? h5.Sget_select_npoints(space) : 0;

    return elements > 0 && h5.Sget_simple_extent_dims(space, NULL, NULL) == (int)grid->dimensions &&
                   h5.Sget_select_bounds(space, box->first, box->last) >= 0 && grid_contains(grid, box->last)
               ? (uint64_t)elements * grid->element_bytes
               : 0;
}

/* The first and the last chunk of a selection's bounds, and whether it ends where that last one does. */
static bool reaches_chunks_end(const struct grid *grid, struct box *box, uint64_t *first, uint64_t *last)
{
    bool reaches = true;

    for (unsigned d = 0; d < grid->dimensions; d++)
        reaches &= (box->last[d] + 1) % grid->chunk[d] == 0 || box->last[d] + 1 == grid->extent[d];
    *first = grid_index(grid, box->first);
    *last = grid_index(grid, box->last);
    return reaches;
}

/* At least half of what is evicted has been written, so no order of writes can multiply the filtering. */
bool serial_write_finishes_chunks(struct serial_writes *writes, const struct dataset *dataset,
                                  const struct arguments *arguments)
{
    const struct grid *grid = &dataset->grid;
    struct file *file = dataset->file;
    struct box box;
    uint64_t first, last;
    const uint64_t bytes = writes->was_contiguous ? find_bounds(&box, dataset, arguments->file_space) : 0;

    if (bytes == 0)
        return false;
    const bool is_at_end = reaches_chunks_end(grid, &box, &first, &last);

    writes->first_cached = writes->cached_bytes > 0 ? smaller(writes->first_cached, first) : first;
    writes->last_cached = writes->cached_bytes > 0 ? larger(writes->last_cached, last) : last;
    writes->cached_bytes += bytes;
    file->added_cache_bytes += bytes;
    return is_at_end && file->added_cache_bytes > engine_budget_bytes(&file->settings, FOR_HDF5_CACHES) &&
           2 * writes->cached_bytes >=
               (writes->last_cached - writes->first_cached) * grid->chunk_bytes +
                   grid_elements_inside(grid, writes->last_cached, grid->extent) * grid->element_bytes;
}

void serial_write_evict_finished(struct serial_writes *writes, const struct dataset *dataset)
{
    for (uint64_t chunk = writes->first_cached; chunk <= writes->last_cached; chunk++)
        serial_store_evict(dataset, chunk);
    writes->cached_bytes = 0;
}
