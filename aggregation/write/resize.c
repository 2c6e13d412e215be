/*
 * H5Dset_extent. A new extent can change the contents of chunks on its boundary: a shrink resets their
 * outer part to the fill value, and under raw edges a chunk may start or stop being filtered.
 * Parallel HDF5 has every rank rewrite those chunks through its own cache, unsynchronised, so that one
 * rank can overwrite what another has yet to read, and the ranks' free space can drift apart.
 *
 * So we never let it: the ranks share out those chunks and make their new versions, HDF5 drops them by
 * shrinking to a multiple of the chunk shape, and after growing to the extent asked for we store them again.
 */
#include "aggregation/write/write.h"

#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/geometry/convertor.h"
#include "aggregation/store/mpio/commit.h"
#include "aggregation/store/mpio/output.h"
#include "aggregation/store/mpio/stand_in.h"
#include "aggregation/store/quirks/growth.h"
#include "aggregation/store/quirks/prefill.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct resize {
    struct chunk_filter before;
    struct chunk_filter after;
    uint64_t common[MAX_DIMENSIONS]; /* the extent that survives */
    uint64_t cut[MAX_DIMENSIONS];    /* that, less the chunks that change */
    uint64_t prefill_bytes;          /* that HDF5 stores beyond the cut */
    struct buffer raw;               /* an old chunk and its trimmed version */

    /* The chunks that are remade, which are stored in one round. */
    struct schedule schedule;
    size_t capacity;
    struct buffer stored;
    size_t stored_bytes;
    struct commit commit;
    struct output output;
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

/* Resets to the fill value what lies outside the surviving extent, and gives the result. */
static const void *trim(struct resize *resize, uint64_t chunk)
{
    const struct dataset *dataset = resize->before.dataset;
    const struct grid *grid = &dataset->grid;
    unsigned char *old = resize->raw.bytes;
    unsigned char *trimmed = old + grid->chunk_bytes;
    struct strided_layout inside;

    grid_layout_inside(grid, chunk, resize->common, &inside);
    if (inside.layout.elements == grid_elements_inside(grid, chunk, grid->extent))
        return old;

    const uint64_t bytes = inside.layout.elements * grid->element_bytes;
    struct convertor convertor = convertor_make(&inside.layout, 0, grid->element_bytes);
    dataset_fill(dataset, trimmed);
    while (convertor.position < bytes) {
        struct span span = convertor_next(&convertor, bytes - convertor.position);
        for (uint64_t at = span.offset; span.count-- > 0; at += span.stride)
            memcpy(trimmed + at, old + at, span.length);
    }
    return trimmed;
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
    if (chunk_index_locate(before, placement.chunk, &placement.old, failure) && placement.old.bytes > 0 &&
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

static bool remake_chunk(struct resize *resize, struct placement *placement, uint64_t chunk_before,
                         struct failure *failure)
{
    const struct dataset *before = resize->before.dataset;
    size_t bytes = 0;

    placement->stored_offset = resize->stored_bytes;
    if (!buffer_reserve(&resize->raw, 2 * before->grid.chunk_bytes, 0, failure) ||
        !chunk_filter_load(&resize->before, chunk_before, &placement->old, resize->raw.bytes, failure) ||
        !chunk_filter_encode(&resize->after, 0, placement->chunk, trim(resize, chunk_before), &resize->stored,
                             placement->stored_offset, &bytes, &placement->fresh.mask, failure) ||
        !chunk_index_check_size(before, bytes, failure))
        return false;
    placement->fresh.bytes = (uint32_t)bytes;
    resize->stored_bytes += bytes;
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
    if (!extent)
        return FAILURE(failure, "the new extent is NULL");
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        if (extent[d] > dataset->grid.max_extent[d])
            return FAILURE(failure, "dimension %u cannot grow to %" PRIu64 ", past its maximum of %" PRIu64,
                           d, extent[d], dataset->grid.max_extent[d]);
    *after = dataset->grid;
    return grid_set_extent(after, extent) || FAILURE(failure, "the dataset would have 2^64 chunks or more");
}

/*
 * A shrink in HDF5 before 1.10.9 reads metadata collectively up to the first chunk that is not in the rank's
 * cache, so ranks that have read different chunks hang. Looking a chunk up takes it out of that cache.
 * Collective. If the index is damaged, HDF5 will say so itself.
 */
static void evict_dropped_chunks(const struct dataset *dataset, const uint64_t *extent)
{
    const struct grid *grid = &dataset->grid;
    uint64_t high[MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid->dimensions; d++) {
        high[d] = divide_up(grid->extent[d], grid->chunk[d]);
        if (high[d] == 0)
            return;
    }
    for (unsigned d = 0; d < grid->dimensions; d++) {
        uint64_t low[MAX_DIMENSIONS] = {0};
        uint64_t position[MAX_DIMENSIONS] = {0};
        if (extent[d] >= grid->extent[d])
            continue;
        position[d] = low[d] = extent[d] / grid->chunk[d];
        do {
            uint64_t corner[MAX_DIMENSIONS];
            for (unsigned i = 0; i < grid->dimensions; i++)
                corner[i] = position[i] * grid->chunk[i];
            chunk_index_locate(dataset, grid_index(grid, corner), &(struct extent){0}, &(struct failure){0});
        } while (grid_advance(grid->dimensions, position, low, high));
    }
}

/* Collective. */
static bool set_extent(const struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    real_hdf5_check(growth_set_extent(dataset, extent), "setting the extent", failure);
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        if (extent[d] < dataset->grid.extent[d])
            chunk_index_note_shrink(dataset);
    chunk_index_settle(dataset, false, failure);
    return team_agree(&dataset->file->team, failure);
}

/* Collective. Secures all the memory and disk space that storing the remade chunks will take. */
static bool prepare_store(struct resize *resize, struct failure *failure)
{
    struct file *file = resize->after.dataset->file;
    uint64_t bytes = resize->stored_bytes;
    uint64_t largest_bytes = 0;

    for (size_t i = 0; i < resize->schedule.chunk_count; i++)
        largest_bytes = larger(largest_bytes, resize->schedule.placements[i].fresh.bytes);
    if (!team_agree_on_max(&file->team, &largest_bytes, 1, failure))
        return false;
    (void)(team_sum(&file->team, &bytes, 1, failure) &&
           file_reserve(file, bytes + resize->prefill_bytes, resize->schedule.chunk_count, failure) &&
           stand_in_reserve(largest_bytes, failure) && output_open(&resize->output, failure));
    return commit_open(&resize->commit, failure);
}

/* Collective. Under early allocation, growing has put blank chunks where ours belong. */
static bool store(struct resize *resize, struct failure *failure)
{
    const struct dataset *dataset = resize->after.dataset;

    commit_find(&resize->commit, failure);
    if (!commit_round(&resize->commit, 0, failure))
        return false;
    output_round(&resize->output, 0, resize->stored.bytes, failure);
    chunk_index_settle(dataset, true, failure);
    return team_agree(&dataset->file->team, failure);
}

/* Collective. */
static bool resize_with_cut(struct resize *resize, const uint64_t *extent, struct failure *failure)
{
    const struct dataset *dataset = resize->before.dataset;

    find_chunks(resize, failure);
    remake_chunks(resize, failure);
    if (!prepare_store(resize, failure) || !set_extent(dataset, resize->cut, failure))
        return false;

    /* HDF5 changes the extent before it allocates, so our chunks have their place even if allocating fails.
     */
    struct failure storing = {0};
    real_hdf5_check(h5.Dset_extent(dataset->id, extent), "setting the extent", failure);
    const bool grown = team_agree(&dataset->file->team, failure);
    const bool stored = store(resize, &storing);
    if (!stored)
        *failure = storing;
    return grown && stored;
}

static void release(struct resize *resize)
{
    output_close(&resize->output);
    commit_close(&resize->commit);
    buffer_free(&resize->stored);
    free(resize->schedule.placements);
    free(resize->schedule.firsts);
    buffer_free(&resize->raw);
    chunk_filter_close(&resize->after);
    chunk_filter_close(&resize->before);
}

bool resize_dataset(struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    struct dataset after = *dataset;
    struct resize resize = {
        .before = {.dataset = dataset},
        .after = {.dataset = &after},
        .schedule = {.rounds = 1, .strategy = STRATEGY_MULTI_CHUNK},
        .commit = {.dataset = &after, .schedule = &resize.schedule, .space_is_reserved = true},
        .output = {.dataset = &after, .schedule = &resize.schedule},
    };

    (void)(!failure->failed && dataset_refresh(dataset, failure) &&
           check_extent(dataset, extent, &after.grid, failure));
    const bool cuts = !failure->failed && find_cut(&resize, dataset, extent);
    if (!failure->failed)
        resize.prefill_bytes = prefill_for_growth(&after, resize.cut, failure);
    file_reserve(dataset->file, resize.prefill_bytes, 0, failure);
    if (!team_agree_on_same(&dataset->file->team, grid_hash(&after.grid, dataset->address, after.grid.extent),
                            "the ranks passed different datasets or extents to H5Dset_extent", failure))
        return false;

    if (h5.old_parallel_filters)
        evict_dropped_chunks(dataset, extent);
    const bool resized =
        cuts ? resize_with_cut(&resize, extent, failure) : set_extent(dataset, extent, failure);
    release(&resize);
    return resized;
}
