#include "aggregation/store/quirks/old_resize.h"

#include "aggregation/filtering/chunk_filter.h"
#include "aggregation/store/mpio/stand_in.h"

#include <string.h>

enum { MOST_FILTERS = 3 };

/* While HDF5 grows a dataset, the first of its filters does the work of all, and the others do none. */
static struct {
    H5Z_func_t real[MOST_FILTERS];
    const struct dataset *dataset;
    bool result_is_unused;
    size_t stages_left;
} growth;

/*
 * Gives 0 if the result would not fit in the place of the raw chunk. The ranks must all come to one size, so
 * this uses only the memory that prefill_for_growth() has secured.
 */
static size_t filter_in_place(void *chunk, size_t bytes)
{
    const struct dataset *dataset = growth.dataset;
    struct chunk_filter filter = {.dataset = dataset};
    struct buffer *stored = &dataset->file->engine->bases;
    size_t stored_bytes = 0;

    if (!chunk_filter_encode(&filter, 0, 0, chunk, stored, 0, &stored_bytes, &(uint32_t){0},
                             &(struct failure){0}) ||
        stored_bytes > bytes)
        stored_bytes = 0;
    else
        memcpy(chunk, stored->bytes, stored_bytes);
    return stored_bytes;
}

/* Gives 0 if the real filter has to run. */
static size_t substitute(size_t stage, void *data, size_t bytes)
{
    if (growth.stages_left > 0) {
        growth.stages_left--;
        return bytes;
    }
    if (stage > 0 || bytes != growth.dataset->grid.chunk_bytes)
        return 0;
    bytes = growth.result_is_unused ? 1 : filter_in_place(data, bytes);
    growth.stages_left = bytes > 0 ? growth.dataset->filter_count - 1 : 0;
    return bytes;
}

#define SUBSTITUTE(stage)                                                                                \
    static size_t substitute_##stage(unsigned flags, size_t count, const unsigned *values, size_t bytes, \
                                     size_t *capacity, void **data)                                      \
    {                                                                                                    \
        const size_t result = flags & H5Z_FLAG_REVERSE ? 0 : substitute(stage, *data, bytes);            \
        return result ? result : growth.real[stage](flags, count, values, bytes, capacity, data);        \
    }
SUBSTITUTE(0)
SUBSTITUTE(1)
SUBSTITUTE(2)

static bool gains_chunks(const struct grid *grid, const uint64_t *extent)
{
    for (unsigned d = 0; d < grid->dimensions; d++)
        if (divide_up(extent[d], grid->chunk[d]) != grid->chunks[d])
            return true;
    return false;
}

/* Only HDF5's built-in filters are sure to have our codecs on every rank. */
static bool can_substitute(const struct dataset *dataset, const uint64_t *extent)
{
    const struct filter *filters = dataset->filters;

    if (!h5.Z_find || dataset->needs_hdf5_filters || dataset->raw_edges ||
        dataset->filter_count > MOST_FILTERS)
        return false;
    for (unsigned d = 0; d < dataset->grid.dimensions; d++)
        if (extent[d] < dataset->grid.extent[d])
            return false;
    for (size_t i = 0; i < dataset->filter_count; i++)
        if ((filters[i].id > FILTER_FLETCHER32 && gains_chunks(&dataset->grid, extent)) ||
            h5.Zfilter_avail((int)filters[i].id) <= 0 || (i > 0 && filters[i].id == filters[i - 1].id) ||
            (i > 1 && filters[i].id == filters[0].id))
            return false;
    return true;
}

/*
 * A shrink reads metadata collectively up to the first chunk that is not in the rank's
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
            stand_in_read(dataset->id, corner, &(struct extent){0}, NULL);
        } while (grid_advance(grid->dimensions, position, low, high));
    }
}

/*
 * Each time a dataset grows, every rank filters a whole chunk of fill values, even if it gains no chunk to
 * put them in. With HDF5's filters, appending to a history file takes three times as long.
 * We hold HDF5's lock, so no other thread meets the substitutes.
 */
herr_t old_resize(const struct dataset *dataset, const uint64_t *extent)
{
    static const H5Z_func_t substitutes[MOST_FILTERS] = {substitute_0, substitute_1, substitute_2};
    const size_t count = can_substitute(dataset, extent) ? dataset->filter_count : 0;

    evict_dropped_chunks(dataset, extent);
    growth.dataset = dataset;
    growth.result_is_unused = !gains_chunks(&dataset->grid, extent);
    growth.stages_left = 0;
    for (size_t i = 0; i < count; i++) {
        H5Z_class2_t *filter = h5.Z_find((int)dataset->filters[i].id);
        growth.real[i] = filter->filter;
        filter->filter = substitutes[i];
    }
    const herr_t status = h5.Dset_extent(dataset->id, extent);

    /* HDF5's table of filters moves if the call has loaded a plugin. */
    for (size_t i = 0; i < count; i++)
        h5.Z_find((int)dataset->filters[i].id)->filter = growth.real[i];
    return status;
}
