#include "interpose/report/report_storage.h"

#include "aggregation/engine/compress_pipeline.h"
#include "support/numbers.h"

#include <stdio.h>

void report_storage_describe(struct report_storage *storage, const struct dataset *dataset)
{
    const hid_t type = h5.Dget_type(dataset->id), space = h5.Dget_space(dataset->id);
    const struct rounding *rounding = dataset_rounding(dataset);
    struct pipeline_text pipeline = {""};
    uint64_t max_extent[MAX_DIMENSIONS];

    *storage = (struct report_storage){.max_bytes = h5.Tget_size(type),
                                       .keep_bits = rounding ? rounding->keep_bits : 0,
                                       .holds_floats = h5.Tget_class(type) == H5T_FLOAT,
                                       .is_variable = dataset_type_is_variable(type),
                                       .filtered_by_hdf5 = dataset->needs_hdf5_filters};
    for (int d = h5.Sget_simple_extent_dims(space, NULL, max_extent); d-- > 0;)
        storage->max_bytes = saturating_product(storage->max_bytes, max_extent[d]);
    real_hdf5_release(space);
    real_hdf5_release(type);

    grid_spell_shape(storage->chunk, sizeof storage->chunk, dataset->grid.chunk, dataset->grid.dimensions);
    for (size_t i = 0; i < dataset->filter_count && dataset->filters[i].id; i++)
        compress_pipeline_spell(&pipeline, dataset->filters[i].id, dataset->filters[i].values,
                                dataset->filters[i].value_count);
    snprintf(storage->pipeline, sizeof storage->pipeline, "%s", pipeline.text);
}
