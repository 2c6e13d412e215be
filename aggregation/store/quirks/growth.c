#include "aggregation/store/quirks/growth.h"

#include "support/numbers.h"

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

/* One of HDF5's filters might refuse a single byte. */
herr_t growth_set_extent(const struct dataset *dataset, const uint64_t *extent)
{
    const H5Z_filter_t first = (H5Z_filter_t)dataset->filters[0].id;
    const bool wasteful = h5.old_parallel_filters && h5.Z_find && !dataset->needs_hdf5_filters &&
                          stays_within_chunks(dataset, extent) && h5.Zfilter_avail(first) > 0;
    H5Z_class2_t *filter = wasteful ? h5.Z_find(first) : NULL;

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
