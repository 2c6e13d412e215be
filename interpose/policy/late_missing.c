#include "interpose/policy/late_missing.h"

#include "interpose/flush/held_points.h"
#include "interpose/policy/chunk_shape.h"
#include "interpose/policy/route.h"
#include "support/log.h"

#include <stdlib.h>
#include <string.h>

/* In this machine's byte order. */
struct swaps {
    size_t element_bytes, count;
    unsigned char rounded[ROUNDING_MAX_EXACT][sizeof(double)], exact[ROUNDING_MAX_EXACT][sizeof(double)];
};

static struct swaps list_swaps(struct rounding before, const struct rounding *after)
{
    struct swaps swaps = {.element_bytes = before.element_bytes};

    before.is_swapped = false;
    for (size_t i = 0; i < after->exact_count; i++) {
        const uint32_t narrow = (uint32_t)after->exact[i];
        const void *value = swaps.element_bytes == sizeof narrow ? (const void *)&narrow : &after->exact[i];

        memcpy(swaps.exact[swaps.count], value, swaps.element_bytes);
        rounding_apply(&before, memcpy(swaps.rounded[swaps.count], value, swaps.element_bytes), 1);
        swaps.count += memcmp(swaps.rounded[swaps.count], value, swaps.element_bytes) != 0;
    }
    return swaps;
}

static bool swap_in(const struct swaps *swaps, unsigned char *values, size_t bytes)
{
    bool any = false;

    for (size_t i = 0; i < swaps->count; i++)
        for (unsigned char *value = values; value < values + bytes; value += swaps->element_bytes)
            if (memcmp(value, swaps->rounded[i], swaps->element_bytes) == 0)
                any = memcpy(value, swaps->exact[i], swaps->element_bytes);
    return any;
}

static bool restore_box(const struct swaps *swaps, hid_t dataset, hid_t space, unsigned dimensions,
                        const uint64_t *start, const uint64_t *count, struct buffer *values,
                        struct failure *failure)
{
    static const char action[] = "restoring the missing values";
    const hid_t type = swaps->element_bytes == sizeof(float) ? *h5.native_float : *h5.native_double;
    const size_t bytes = chunk_shape_box_bytes(count, dimensions, swaps->element_bytes);

    if (!buffer_reserve(values, bytes, 0, failure))
        return false;
    const hid_t in_memory = h5.Screate_simple((int)dimensions, count, NULL);
    memset(values->bytes, 0, bytes);
    if (dimensions > 0)
        h5.Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    if (real_hdf5_check(h5.Dread(dataset, type, in_memory, space, H5P_DEFAULT, values->bytes), action,
                        failure) &&
        swap_in(swaps, values->bytes, bytes))
        real_hdf5_check(h5.Dwrite(dataset, type, in_memory, space, H5P_DEFAULT, values->bytes), action,
                        failure);
    real_hdf5_release(in_memory);
    return !failure->failed;
}

/* A chunk at a time. */
static void restore_all(const struct swaps *swaps, hid_t dataset, struct failure *failure)
{
    static const uint64_t origin[MAX_DIMENSIONS];
    const hid_t space = h5.Dget_space(dataset), list = h5.Dget_create_plist(dataset);
    struct chunking chunking = {.element_bytes = swaps->element_bytes};
    uint64_t *extent = chunking.max_extent, boxes[MAX_DIMENSIONS], position[MAX_DIMENSIONS] = {0};
    uint64_t start[MAX_DIMENSIONS], count[MAX_DIMENSIONS];
    struct buffer values = {0};
    bool going = h5.Sget_select_npoints(space) > 0;

    chunking.dimensions = going ? (unsigned)h5.Sget_simple_extent_dims(space, extent, NULL) : 0;
    if (h5.Pget_chunk(list, MAX_DIMENSIONS, chunking.chunk) < 0)
        chunk_shape_fit(&chunking, extent);
    while (going) {
        for (unsigned d = 0; d < chunking.dimensions; d++) {
            boxes[d] = divide_up(extent[d], chunking.chunk[d]);
            start[d] = position[d] * chunking.chunk[d];
            count[d] = smaller(chunking.chunk[d], extent[d] - start[d]);
        }
        going = restore_box(swaps, dataset, space, chunking.dimensions, start, count, &values, failure) &&
                grid_advance(chunking.dimensions, position, origin, boxes);
    }
    buffer_free(&values);
    real_hdf5_release(list);
    real_hdf5_release(space);
}

void late_missing_restore(struct call *call, hid_t dataset, const struct rounding *before,
                          const struct rounding *after)
{
    const struct swaps swaps = list_swaps(*before, after);
    struct open_file *file = swaps.count > 0 ? call_file(call, dataset) : NULL;
    struct failure failure = {0};

    if (!file)
        return;
    if (!file->file.is_serial)
        failure_record(&failure, "the file is opened with MPI-IO");
    else if (held_points_store(call, dataset, HELD_IN_FILE))
        restore_all(&swaps, dataset, &failure);
    file_note_change(&file->file, 0);
    if (failure.failed)
        log_warning(
            "%s was told its missing value only after a write, which has rounded that value like any other, "
            "and it stays so: %s; spare the dataset with keep_bits=all",
            route_label(&h5, dataset).text, failure.cause);
}
