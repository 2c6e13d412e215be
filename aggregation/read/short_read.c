#include "aggregation/read/short_read.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/request/transfer_list.h"
#include "support/log.h"
#include "support/numbers.h"

#include <string.h>

/* An identifier of the file's type could not be kept, since the program would find it among its own. */
static hid_t find_standard_type(const struct dataset *dataset)
{
    const hid_t models[] = {*h5.float_le,   *h5.double_le, *h5.float_be,  *h5.double_be,
                            *h5.native_int, *h5.int8_le,   *h5.int16_le,  *h5.int64_le,
                            *h5.byte_type,  *h5.uint16_le, *h5.uint32_le, *h5.uint64_le};
    const hid_t type = h5.Dget_type(dataset->id);
    hid_t found = H5I_INVALID_HID;

    for (size_t i = 0; i < COUNT_OF(models) && found < 0; i++)
        found = h5.Tequal(type, models[i]) > 0 ? models[i] : found;
    real_hdf5_release(type);
    return found;
}

/* Elements that follow one another in the last dimension. */
struct row {
    int dimensions;
    uint64_t count;
    uint64_t extent[MAX_DIMENSIONS], first[MAX_DIMENSIONS];
};

/* With a transfer list the caller has hushed HDF5's errors, so a wrong identifier may just fail. */
static bool may_ask(const struct arguments *arguments, hid_t id, H5I_type_t type)
{
    return arguments->transfer_list != H5P_DEFAULT ? id > SPACE_FROM_LIST : h5.Iget_type(id) == type;
}

static bool find_row(struct row *row, const struct arguments *arguments, hid_t space)
{
    uint64_t last[MAX_DIMENSIONS];

    if (!may_ask(arguments, space, H5I_DATASPACE))
        return false;
    row->count = (uint64_t)h5.Sget_select_npoints(space);
    if ((int64_t)row->count <= 0 || (row->count > 1 && h5.Sget_select_type(space) == H5S_SEL_POINTS))
        return false;
    row->dimensions = h5.Sget_simple_extent_dims(space, row->extent, NULL);
    if (row->dimensions > 0 && h5.Sget_select_bounds(space, row->first, last) < 0)
        return false;
    for (int d = 0; d < row->dimensions; d++)
        if (last[d] >= row->extent[d] ||
            last[d] - row->first[d] != (d + 1 < row->dimensions ? 0 : row->count - 1))
            return false;
    return true;
}

static const unsigned char *find_in_cache(const struct dataset *dataset, const struct row *row)
{
    const struct grid *grid = &dataset->grid;
    uint64_t chunk = 0, element = 0;

    if (row->dimensions != (int)grid->dimensions)
        return NULL;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        const uint64_t count = d + 1 < grid->dimensions ? 1 : row->count,
                       inside = row->first[d] % grid->chunk[d];
        if (row->first[d] + count > grid->extent[d] || inside + count > grid->chunk[d])
            return NULL;
        chunk = chunk * grid->chunks[d] + row->first[d] / grid->chunk[d];
        element = element * grid->chunk[d] + inside;
    }
    const struct cached_chunk *cached =
        chunk_cache_find(&dataset->file->engine->chunk_cache, dataset->contents, chunk);
    return cached && cached->decoded ? cached->bytes + element * grid->element_bytes : NULL;
}

static bool needs_no_conversion(struct dataset *dataset, const struct arguments *arguments)
{
    const hid_t type = arguments->memory_type;

    if (!dataset->standard_type)
        dataset->standard_type = find_standard_type(dataset);
    return dataset->standard_type > 0 && may_ask(arguments, type, H5I_DATATYPE) &&
           h5.Tequal(type, dataset->standard_type) > 0 &&
           !transfer_list_has_transform(arguments->transfer_list);
}

bool short_read(struct dataset *dataset, const struct arguments *arguments)
{
    struct read_tally *tally = &dataset->tally->reading;
    struct row in_file, in_memory;
    uint64_t place = 0;
    bool pending = false;

    if (!dataset->keeps_chunks || !dataset->file->has_cached_chunks ||
        dataset->last_change != dataset->file->last_change || !arguments->buffer || log_enabled(LOG_READ) ||
        !find_row(&in_file, arguments, arguments->file_space))
        return false;
    const unsigned char *values = find_in_cache(dataset, &in_file);
    if (!values || !find_row(&in_memory, arguments, arguments->memory_space) ||
        in_memory.count != in_file.count || !needs_no_conversion(dataset, arguments) ||
        !deferred_is_pending(dataset->file, dataset->address, &pending, &(struct failure){0}) || pending)
        return false;
    for (int d = 0; d < in_memory.dimensions; d++)
        place = place * in_memory.extent[d] + in_memory.first[d];
    memcpy((char *)arguments->buffer + place * dataset->grid.element_bytes, values,
           in_file.count * dataset->grid.element_bytes);
    tally->reads++;
    tally->cache_hits++;
    tally->bytes_out += in_file.count * dataset->grid.element_bytes;
    return true;
}
