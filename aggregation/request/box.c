#include "aggregation/request/box.h"

#include "support/numbers.h"

struct arguments box_open(const struct dataset *dataset, const uint64_t *start, const uint64_t *count,
                          const uint64_t *shape, const void *buffer)
{
    static const uint64_t origin[MAX_DIMENSIONS];
    const struct arguments arguments = {h5.Dget_type(dataset->id),
                                        h5.Screate_simple((int)dataset->grid.dimensions, shape, NULL),
                                        h5.Dget_space(dataset->id), H5P_DEFAULT, buffer};

    h5.Sselect_hyperslab(arguments.memory_space, H5S_SELECT_SET, origin, NULL, count, NULL);
    h5.Sselect_hyperslab(arguments.file_space, H5S_SELECT_SET, start, NULL, count, NULL);
    return arguments;
}

struct arguments box_open_chunk(const struct dataset *dataset, const uint64_t *corner, const void *raw)
{
    const struct grid *grid = &dataset->grid;
    uint64_t inside[MAX_DIMENSIONS];

    for (unsigned d = 0; d < grid->dimensions; d++)
        inside[d] = smaller(grid->chunk[d], grid->extent[d] - corner[d]);
    return box_open(dataset, corner, inside, grid->chunk, raw);
}

void box_close(const struct arguments *arguments)
{
    real_hdf5_release(arguments->file_space);
    real_hdf5_release(arguments->memory_space);
    real_hdf5_release(arguments->memory_type);
}
