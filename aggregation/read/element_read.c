#include "aggregation/read/element_read.h"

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

/* Gives the number of dimensions, or -1 unless one element within the extent is selected. */
static int find_element(hid_t space, uint64_t *extent, uint64_t *position)
{
    uint64_t last[MAX_DIMENSIONS];

    if (space <= SPACE_FROM_LIST || h5.Sget_select_npoints(space) != 1)
        return -1;
    const int dimensions = h5.Sget_simple_extent_dims(space, extent, NULL);
    if (dimensions > 0 && h5.Sget_select_bounds(space, position, last) < 0)
        return -1;
    for (int d = 0; d < dimensions; d++)
        if (position[d] >= extent[d])
            return -1;
    return dimensions;
}

static const unsigned char *find_in_cache(struct dataset *dataset, hid_t file_space)
{
    const struct grid *grid = &dataset->grid;
    uint64_t extent[MAX_DIMENSIONS], position[MAX_DIMENSIONS] = {0}, chunk = 0, element = 0;

    if (find_element(file_space, extent, position) != (int)grid->dimensions ||
        !dataset_refresh_for_read(dataset, &(struct failure){0}))
        return NULL;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        if (position[d] >= grid->extent[d])
            return NULL;
        chunk = chunk * grid->chunks[d] + position[d] / grid->chunk[d];
        element = element * grid->chunk[d] + position[d] % grid->chunk[d];
    }
    const struct cached_chunk *cached =
        chunk_cache_find(&dataset->file->engine->chunk_cache, dataset->contents, chunk);
    if (!cached || !cached->decoded)
        return NULL;
    return cached->bytes + element * grid->element_bytes;
}

bool element_read(struct dataset *dataset, const struct arguments *arguments)
{
    uint64_t extent[MAX_DIMENSIONS], position[MAX_DIMENSIONS], place = 0;
    bool pending = false;

    if (!dataset->keeps_chunks || !arguments->buffer || dataset->file->settings.report.wanted ||
        log_enabled(LOG_READ))
        return false;
    const unsigned char *value = find_in_cache(dataset, arguments->file_space);
    const int dimensions = value ? find_element(arguments->memory_space, extent, position) : -1;
    if (dimensions >= 0 && !dataset->standard_type)
        dataset->standard_type = find_standard_type(dataset);
    if (dimensions < 0 || dataset->standard_type < 0 ||
        h5.Tequal(arguments->memory_type, dataset->standard_type) <= 0 ||
        transfer_list_has_transform(arguments->transfer_list) ||
        !deferred_is_pending(dataset->file, dataset->address, &pending, &(struct failure){0}) || pending)
        return false;
    for (int d = 0; d < dimensions; d++)
        place = place * extent[d] + position[d];
    memcpy((char *)arguments->buffer + place * dataset->grid.element_bytes, value,
           dataset->grid.element_bytes);
    return true;
}
