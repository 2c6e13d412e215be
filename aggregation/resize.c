/*
 * H5Dset_extent. A new extent can change the contents of chunks on its boundary: a shrink resets their
 * outer part to the fill value, and under raw edges a chunk may start or stop being filtered.
 * Parallel HDF5 has every rank rewrite those chunks through its own cache, unsynchronised, so that one
 * rank can overwrite what another has yet to read, and the ranks' free space can drift apart.
 *
 * So we never let it: the ranks share out those chunks and make their new versions, HDF5 drops them by
 * shrinking to a multiple of the chunk shape, and after growing to the extent asked for we store them again.
 */
#include "aggregation/engine.h"

#include "aggregation/commit.h"
#include "aggregation/convertor.h"
#include "aggregation/growth.h"
#include "aggregation/output.h"
#include "aggregation/prefill.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct resize {
    struct coder before;
    struct write after;
    uint64_t common[MAX_DIMENSIONS]; /* the extent that survives */
    uint64_t cut[MAX_DIMENSIONS];    /* that, less the chunks that change */
    uint64_t visited;                /* chunks that change, on all ranks */
    uint64_t prefill_bytes;          /* that HDF5 stores beyond the cut */
    struct buffer raw;               /* an old chunk and its trimmed version */

    /* The chunks that this rank has remade, which are stored in one round. */
    struct round round;
    size_t record_capacity;
    struct arena claims;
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

static bool remake_chunk(struct resize *resize, const uint64_t *position, struct failure *failure)
{
    const struct dataset *before = resize->before.dataset;
    uint64_t corner[MAX_DIMENSIONS];
    struct extent old;
    size_t bytes = 0;

    for (unsigned d = 0; d < before->grid.dimensions; d++)
        corner[d] = position[d] * before->grid.chunk[d];
    const uint64_t chunk = grid_index(&before->grid, corner);
    if (!storage_locate(before, chunk, &old, failure) || old.bytes == 0)
        return !failure->failed;

    struct round *round = &resize->round;
    struct claim *claim = arena_allocate(&resize->claims, sizeof *claim, failure);
    if (!claim || !MEMORY_GROW(&round->records, &resize->record_capacity, round->count + 1, failure))
        return false;
    *claim = (struct claim){.chunk = grid_index(&resize->after.dataset->grid, corner)};

    struct chunk_record record = {.claim = claim, .stored_offset = resize->stored_bytes};
    if (!buffer_reserve(&resize->raw, 2 * before->grid.chunk_bytes, 0, failure) ||
        !coder_load(&resize->before, chunk, resize->raw.bytes, failure) ||
        !coder_encode(&resize->after.coder, 0, claim->chunk, trim(resize, chunk), &resize->stored,
                      record.stored_offset, &bytes, &record.fresh.mask, failure) ||
        !storage_check_size(before, bytes, failure))
        return false;
    record.fresh.bytes = (uint32_t)bytes;
    resize->stored_bytes += bytes;
    round->records[round->count++] = record;
    return true;
}

/* The chunks that change form a slab across each dimension that is cut. Ranks take them in turn. */
static void remake_chunks(struct resize *resize, struct failure *failure)
{
    const struct grid *grid = &resize->before.dataset->grid;
    const struct team *team = &resize->before.dataset->file->team;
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
        do {
            if (resize->visited++ % (uint64_t)team->size == (uint64_t)team->rank &&
                !remake_chunk(resize, position, failure))
                return;
        } while (grid_advance(grid->dimensions, position, low, high));

        low[d] = 0;
        if (--high[d] == 0)
            break;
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
 */
static bool evict_dropped_chunks(const struct dataset *dataset, const uint64_t *extent,
                                 struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    uint64_t high[MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid->dimensions; d++) {
        high[d] = divide_up(grid->extent[d], grid->chunk[d]);
        if (high[d] == 0)
            return true;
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
            if (!storage_locate(dataset, grid_index(grid, corner), &(struct extent){0}, failure))
                return false;
        } while (grid_advance(grid->dimensions, position, low, high));
    }
    return true;
}

/* Collective. */
static bool set_extent(const struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    if (real_hdf5_check(growth_set_extent(dataset, extent), "setting the extent", failure))
        for (unsigned d = 0; d < dataset->grid.dimensions; d++)
            if (extent[d] < dataset->grid.extent[d])
                storage_forget_stale_mask(dataset);
    return team_agree(&dataset->file->team, failure);
}

/* Collective. Secures all the memory and disk space that storing the remade chunks will take. */
static bool prepare_store(struct resize *resize, struct failure *failure)
{
    struct file *file = resize->after.dataset->file;
    struct plan *plan = &resize->after.plan;
    const size_t ranks = (size_t)file->team.size;

    plan->loads = failure_calloc(failure, ranks + 1, sizeof *plan->loads);
    if (!team_agree(&file->team, failure) || !plan->loads)
        return false;
    plan->loads[file->team.rank] = resize->round.count;
    plan->loads[ranks] = resize->stored_bytes;
    team_sum(&file->team, plan->loads, ranks + 1);
    for (size_t rank = 0; rank < ranks; rank++) {
        plan->chunk_count += plan->loads[rank];
        plan->round_chunks = larger(plan->round_chunks, plan->loads[rank]);
    }
    plan->strategy = STRATEGY_MULTI_CHUNK;

    resize->commit.space_is_reserved = true;
    (void)(file_reserve(file, plan->loads[ranks] + resize->prefill_bytes, plan->chunk_count, failure) &&
           commit_open(&resize->commit, &resize->after, failure) &&
           output_open(&resize->output, &resize->after, failure));
    return team_agree(&file->team, failure);
}

/* Collective. Under early allocation, growing has put blank chunks where ours belong. */
static bool store(struct resize *resize, struct failure *failure)
{
    const struct dataset *dataset = resize->after.dataset;
    struct round *round = &resize->round;

    round->stored = &resize->stored;
    for (size_t i = 0; i < round->count; i++)
        storage_locate(dataset, round->records[i].claim->chunk, &round->records[i].old, failure);
    if (!commit_round(&resize->commit, round, failure))
        return false;
    output_round(&resize->output, round, failure);
    return team_agree(&dataset->file->team, failure);
}

/* Collective. */
static bool resize_with_cut(struct resize *resize, const uint64_t *extent, struct failure *failure)
{
    const struct dataset *dataset = resize->before.dataset;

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
    arena_free(&resize->claims);
    free(resize->round.records);
    buffer_free(&resize->raw);
    plan_free(&resize->after.plan);
    coder_close(&resize->after.coder);
    coder_close(&resize->before);
}

bool engine_set_extent(struct dataset *dataset, const uint64_t *extent, struct failure *failure)
{
    struct dataset after = *dataset;
    struct resize resize = {.before = {.dataset = dataset},
                            .after = {.dataset = &after, .coder = {.dataset = &after}}};

    (void)(!failure->failed && dataset_refresh(dataset, failure) &&
           check_extent(dataset, extent, &after.grid, failure) && h5.old_parallel_filters &&
           evict_dropped_chunks(dataset, extent, failure));
    const bool cuts = !failure->failed && find_cut(&resize, dataset, extent);
    if (!failure->failed)
        resize.prefill_bytes = prefill_for_growth(&after, resize.cut, failure);
    file_reserve(dataset->file, resize.prefill_bytes, 0, failure);
    if (!team_agree_on_same(&dataset->file->team, grid_hash(&after.grid, dataset->address, after.grid.extent),
                            "the ranks passed different datasets or extents to H5Dset_extent", failure))
        return false;

    const bool resized =
        cuts ? resize_with_cut(&resize, extent, failure) : set_extent(dataset, extent, failure);
    release(&resize);
    return resized;
}
