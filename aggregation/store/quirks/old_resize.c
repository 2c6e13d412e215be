#include "aggregation/store/quirks/old_resize.h"

#include "aggregation/store/mpio/stand_in.h"

static H5Z_func_t displaced;
static _Thread_local bool result_is_unused;

/* Leaves one byte for the rest of the pipeline. Other threads of the program get the real filter. */
static size_t stand_in(unsigned flags, size_t value_count, const unsigned *values, size_t bytes,
                       size_t *capacity, void **buffer)
{
    return result_is_unused && !(flags & H5Z_FLAG_REVERSE)
               ? 1
               : displaced(flags, value_count, values, bytes, capacity, buffer);
}

/* True if HDF5 will store no chunk: none is new, none is cut, and none stops being an unfiltered edge. */
static bool stays_within_chunks(const struct dataset *dataset, const uint64_t *extent)
{
    const struct grid *grid = &dataset->grid;

    for (unsigned d = 0; d < grid->dimensions; d++)
        if (extent[d] < grid->extent[d] || divide_up(extent[d], grid->chunk[d]) != grid->chunks[d])
            return false;
    return !dataset->raw_edges;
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
            stand_in_read(dataset->id, corner, &(struct extent){0}, &(struct failure){0});
        } while (grid_advance(grid->dimensions, position, low, high));
    }
}

/*
 * Each time a dataset grows, every rank filters a whole chunk of fill values, even if it gains no chunk to
 * put them in. For a step appended to deep chunks that costs more than the write. An unknown filter might
 * refuse a single byte.
 */
herr_t old_resize(const struct dataset *dataset, const uint64_t *extent)
{
    const H5Z_filter_t first = (H5Z_filter_t)dataset->filters[0].id;
    const bool wasteful = h5.Z_find && !dataset->needs_hdf5_filters && stays_within_chunks(dataset, extent) &&
                          h5.Zfilter_avail(first) > 0;
    H5Z_class2_t *filter = wasteful ? h5.Z_find(first) : NULL;

    evict_dropped_chunks(dataset, extent);
    if (!filter)
        return h5.Dset_extent(dataset->id, extent);

    displaced = filter->filter;
    filter->filter = stand_in;
    result_is_unused = true;
    const herr_t status = h5.Dset_extent(dataset->id, extent);
    result_is_unused = false;

    /* HDF5's table of filters moves if the call has loaded a plugin. */
    filter = h5.Z_find(first);
    if (filter && filter->filter == stand_in)
        filter->filter = displaced;
    return status;
}
