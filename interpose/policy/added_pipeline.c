#include "interpose/policy/added_pipeline.h"

#include "aggregation/engine/compress_pipeline.h"
#include "interpose/policy/chunk_shape.h"
#include "interpose/registry/lookup.h"
#include "support/loader.h"
#include "support/numbers.h"

#include <string.h>

bool added_pipeline_is_in_netcdf(const void *caller)
{
    const struct address_range range = loader_range(caller);
    const uintptr_t landmark = (uintptr_t)loader_find_anywhere("nc_var_par_access");

    return range.start <= landmark && landmark < range.end;
}

void added_pipeline_hide_from_netcdf(struct call *call, const void *caller, hid_t dataset, hid_t list)
{
    if (list < 0 || !lookup_known(call, dataset) || !call->dataset || call->file->is_serial ||
        !call->dataset->dataset.has_compress_pipeline || !added_pipeline_is_in_netcdf(caller))
        return;
    call_work(call);
    h5.Premove_filter(list, H5Z_FILTER_ALL);
}

/* The file does not say so, but then it cannot grow, and has the chunks that we choose. */
static bool was_contiguous(const struct dataset *dataset)
{
    const struct grid *grid = &dataset->grid;
    const size_t shape_bytes = grid->dimensions * sizeof *grid->chunk;
    struct chunking chosen = chunk_shape_of(grid);

    if (memcmp(grid->extent, grid->max_extent, shape_bytes) != 0)
        return false;
    chunk_shape_choose(&chosen);
    return memcmp(chosen.chunk, grid->chunk, shape_bytes) == 0 ||
           (dataset->ruling && dataset->ruling->settings.is_ruled[RULE_CHUNK]);
}

static bool has_same_rows(const struct grid *grid, int dimensions, const uint64_t *extent)
{
    return dimensions == (int)grid->dimensions &&
           memcmp(extent + 1, grid->extent + 1, (grid->dimensions - 1) * sizeof *extent) == 0;
}

void added_pipeline_fit_file_space(struct call *call, struct arguments *arguments, struct failure *failure)
{
    struct dataset *dataset = &call->dataset->dataset;
    const struct grid *grid = &dataset->grid;
    const hid_t space = arguments->file_space;
    uint64_t extent[MAX_DIMENSIONS];

    if (!dataset->has_added_pipeline || space <= SPACE_FROM_LIST || h5.Iget_type(space) != H5I_DATASPACE)
        return;
    const int dimensions = h5.Sget_simple_extent_dims(space, extent, NULL);
    if (has_same_rows(grid, dimensions, extent))
        return;

    /* The grid may be from before a resize. */
    call_work(call);
    if (!dataset_refresh(dataset, failure) || has_same_rows(grid, dimensions, extent) ||
        !was_contiguous(dataset) || h5.Sget_select_npoints(space) <= 0)
        return;
    const uint64_t elements = (uint64_t)h5.Sget_select_npoints(space);

    if (elements * grid->element_bytes == dataset->max_bytes &&
        h5.Sget_select_type(space) != H5S_SEL_POINTS &&
        elements == chunk_shape_box_bytes(extent, (unsigned)dimensions, 1)) {
        arguments->memory_space = arguments->memory_space == H5S_ALL ? space : arguments->memory_space;
        arguments->file_space = H5S_ALL;
    } else {
        failure_record(failure,
                       "the file dataspace has another shape than the dataset, which works only without "
                       "compression; add a rule with disable=yes for it");
    }
}
