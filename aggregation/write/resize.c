#include "aggregation/write/resize.h"

#include "aggregation/chunk/builder.h"
#include "aggregation/store/store.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct resize {
    struct chunk_filter before;
    struct chunk_filter after;
    uint64_t common[MAX_DIMENSIONS]; /* the extent that survives */
    uint64_t cut[MAX_DIMENSIONS];    /* that, less the chunks that change */
    struct buffer old_chunk;

    /* The chunks that are remade, which are stored in one round. */
    struct schedule schedule;
    size_t capacity;
    struct buffer stored;
    struct store_needs needs; /* this rank's, until they are shared */
};

/* True if any chunk changes. */
static bool find_cut(struct resize *resize, const struct dataset *dataset, const uint64_t *extent)
{
    const struct grid *grid = &dataset->grid;
    bool changes = false;
    bool empty = false;

    for (unsigned d = 0; d < grid->dimensions; d++) {
        const uint64_t common = smaller(grid->extent[d], extent[d]);
        const uint64_t aligned = common - common % grid->chunk[d];
        const bool completes_edge = dataset->raw_edges && extent[d] - aligned >= grid->chunk[d];
        resize->common[d] = common;
        resize->cut[d] = extent[d] < grid->extent[d] || completes_edge ? aligned : common;
        changes |= resize->cut[d] < common;
        empty |= common == 0;
    }
    return changes && !empty;
}

/* Collective. Lists the chunk if it is stored. After a failure it is still looked up, as on the other ranks.
 */
static void find_chunk(struct resize *resize, const uint64_t *position, struct failure *failure)
{
    const struct dataset *before = resize->before.dataset;
    struct schedule *schedule = &resize->schedule;
    uint64_t corner[MAX_DIMENSIONS];

    for (unsigned d = 0; d < before->grid.dimensions; d++)
        corner[d] = position[d] * before->grid.chunk[d];
    struct placement placement = {.chunk = grid_index(&before->grid, corner)};
    if (store_of(before)->locate(before, placement.chunk, &placement.old, failure) &&
        placement.old.bytes > 0 &&
        MEMORY_GROW(&schedule->placements, &resize->capacity, schedule->chunk_count + 1, failure))
        schedule->placements[schedule->chunk_count++] = placement;
}

/* Collective. The chunks that change form a slab across each dimension that is cut. */
static void find_chunks(struct resize *resize, struct failure *failure)
{
    const struct grid *grid = &resize->before.dataset->grid;
    uint64_t low[MAX_DIMENSIONS] = {0};
    uint64_t high[MAX_DIMENSIONS] = {0};
    uint64_t position[MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid->dimensions; d++)
        high[d] = divide_up(resize->common[d], grid->chunk[d]);
    for (unsigned d = 0; d < grid->dimensions; d++) {
        if (resize->cut[d] == resize->common[d])
            continue;
        low[d] = high[d] - 1;
        memcpy(position, low, sizeof position);
        do
            find_chunk(resize, position, failure);
        while (grid_advance(grid->dimensions, position, low, high));

        low[d] = 0;
        if (--high[d] == 0)
            break;
    }
}

/* What lies outside the surviving extent becomes the fill value, if any of it was inside the old one. */
static bool remake_chunk(struct resize *resize, struct placement *placement, uint64_t chunk_before,
                         struct failure *failure)
{
    const struct grid *grid = &resize->before.dataset->grid;
    struct builder old = {&resize->before, 0, chunk_before, BASE_LOCATED, .extent = placement->old};
    struct builder fresh = {&resize->after, 0, placement->chunk, BASE_BORROWED, .room = NULL};
    struct chunk_part part;

    if (!buffer_reserve(&resize->old_chunk, grid->chunk_bytes, 0, failure))
        return false;
    fresh.bytes = old.room = resize->old_chunk.bytes;
    builder_take_part(&part, grid, chunk_before, resize->common, old.room);
    if (part.layout.layout.elements < grid_elements_inside(grid, chunk_before, grid->extent))
        fresh.base = BASE_FILL;

    placement->stored_offset = resize->needs.bytes;
    if (!builder_raw(&old, failure) ||
        (fresh.base == BASE_FILL && !builder_add(&fresh, &part.piece, &part.source, failure)) ||
        !builder_store(&fresh, &resize->stored, placement->stored_offset, &placement->fresh, failure))
        return false;
    resize->needs.bytes += placement->fresh.bytes;
    resize->needs.largest_bytes = larger(resize->needs.largest_bytes, placement->fresh.bytes);
    return true;
}

/* Gives each rank an equal run of the chunks, numbers them for the new extent, and remakes this rank's. */
static void remake_chunks(struct resize *resize, struct failure *failure)
{
    const struct team *team = &resize->before.dataset->file->team;
    struct schedule *schedule = &resize->schedule;

    schedule->firsts = failure_calloc(failure, (size_t)team->size + 1, sizeof *schedule->firsts);
    if (failure->failed || !MEMORY_GROW(&schedule->placements, &resize->capacity, 1, failure))
        return;
    schedule->round_chunks = divide_up(schedule->chunk_count, (uint64_t)team->size);
    for (size_t rank = 0; rank <= (size_t)team->size; rank++)
        schedule->firsts[rank] = smaller(rank * schedule->round_chunks, schedule->chunk_count);

    for (size_t i = 0; i < schedule->chunk_count && !failure->failed; i++) {
        struct placement *placement = &schedule->placements[i];
        const uint64_t chunk_before = placement->chunk;
        uint64_t corner[MAX_DIMENSIONS];
        grid_corner(&resize->before.dataset->grid, chunk_before, corner);
        placement->chunk = grid_index(&resize->after.dataset->grid, corner);
        if (i / schedule->round_chunks == (size_t)team->rank)
            remake_chunk(resize, placement, chunk_before, failure);
    }
}

static bool check_extent(const struct dataset *dataset, const uint64_t *extent, struct grid *after,
                         struct failure *failure)
{
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        if (extent[d] > dataset->grid.max_extent[d])
            return FAILURE(failure, "dimension %u cannot grow to %" PRIu64 ", past its maximum of %" PRIu64,
                           d, extent[d], dataset->grid.max_extent[d]);
    *after = dataset->grid;
    return grid_set_extent(after, extent) || FAILURE(failure, "the dataset would have 2^64 chunks or more");
}

/* Collective. */
static bool set_extent(const struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    store_of(dataset)->set_extent(dataset, extent, failure);
    return team_agree(&dataset->file->team, failure);
}

/* Collective. HDF5 changes the extent before it allocates, so our chunks have their place even if that fails.
 */
static bool cut_and_store(struct resize *resize, struct placing *placing, struct failure *failure)
{
    const struct dataset *after = resize->after.dataset;
    const struct store *store = store_of(after);
    struct dataset cut = *after;
    struct failure storing = {0};

    if (!set_extent(resize->before.dataset, resize->cut, failure))
        return false;
    grid_set_extent(&cut.grid, resize->cut);
    set_extent(&cut, after->grid.extent, failure);

    /* Under early allocation, growing has put blank chunks where ours belong. */
    store->find(placing, &storing);
    if (store->place(placing, 0, &storing)) {
        store->write(placing, 0, resize->stored.bytes, &storing);
        store->after_write(after, true, &storing);
    }
    if (!team_agree(&after->file->team, &storing))
        *failure = storing;
    return !failure->failed;
}

/* Collective. All the memory and disk space that storing will take is secured before anything changes. */
static bool resize_with_cut(struct resize *resize, struct failure *failure)
{
    const struct dataset *after = resize->after.dataset;
    const struct team *team = &after->file->team;
    const struct store *store = store_of(after);

    find_chunks(resize, failure);
    remake_chunks(resize, failure);
    resize->needs.chunks = resize->schedule.chunk_count;
    if (team_agree_on_max(team, &resize->needs.largest_bytes, 1, failure) &&
        team_sum(team, &resize->needs.bytes, 1, failure))
        store->prepare_resize(after, resize->cut, resize->needs, failure);

    struct placing *placing = store->begin(after, &resize->schedule, failure);
    const bool resized = placing && cut_and_store(resize, placing, failure);
    if (placing)
        store->end(placing);
    buffer_free(&resize->stored);
    buffer_free(&resize->old_chunk);
    free(resize->schedule.placements);
    free(resize->schedule.firsts);
    chunk_filter_close(&resize->after);
    chunk_filter_close(&resize->before);
    return resized;
}

bool resize_dataset(struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    struct dataset after = *dataset;
    struct resize resize = {
        .before = {.dataset = dataset},
        .after = {.dataset = &after},
        .schedule = {.rounds = 1, .strategy = STRATEGY_MULTI_CHUNK, .space_is_reserved = true},
    };
    const bool valid = !failure->failed && check_extent(dataset, extent, &after.grid, failure);
    const bool cuts = valid && find_cut(&resize, dataset, extent);

    file_note_change(dataset->file);
    if (valid && !cuts)
        store_of(dataset)->prepare_resize(&after, resize.cut, resize.needs, failure);
    if (!team_agree_on_same(&dataset->file->team, grid_hash(&after.grid, dataset->address, after.grid.extent),
                            "the ranks passed different datasets or extents to H5Dset_extent", failure))
        return false;
    return cuts ? resize_with_cut(&resize, failure) : set_extent(dataset, extent, failure);
}
