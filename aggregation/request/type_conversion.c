#include "aggregation/request/type_conversion.h"

#include "aggregation/engine/memory_file.h"
#include "aggregation/request/transfer_list.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

/* Large enough to hide the cost of a call to HDF5, and small enough for the L2 cache. */
#define BATCH_BYTES (128 * KIB)

/* Flags the bytes of a `to` element that a conversion from `from` gives no value. Takes over both types. */
static void flag_kept(uint8_t *kept, hid_t from, hid_t to, bool keep_padding)
{
    const size_t bytes = h5.Tget_size(to);
    const H5T_class_t class = h5.Tget_class(to) == h5.Tget_class(from) ? h5.Tget_class(to) : H5T_NO_CLASS;

    memset(kept, class == H5T_COMPOUND && keep_padding, bytes);
    if (class == H5T_ARRAY) {
        hid_t item = h5.Tget_super(to);
        const size_t item_bytes = h5.Tget_size(item);
        flag_kept(kept, h5.Tget_super(from), item, keep_padding);
        for (size_t i = item_bytes; i < bytes; i++)
            kept[i] = kept[i - item_bytes];
    }
    for (int count = class == H5T_COMPOUND ? h5.Tget_nmembers(to) : 0; count-- > 0;) {
        const unsigned member = (unsigned)count;
        char *name = h5.Tget_member_name(to, member);
        int match = h5.Tget_member_index(from, name);
        uint8_t *field = kept + h5.Tget_member_offset(to, member);
        hid_t field_type = h5.Tget_member_type(to, member);
        h5.free_memory(name);
        if (match >= 0) {
            flag_kept(field, h5.Tget_member_type(from, (unsigned)match), field_type, keep_padding);
        } else {
            memset(field, true, h5.Tget_size(field_type));
            real_hdf5_release(field_type);
        }
    }
    real_hdf5_release(from);
    real_hdf5_release(to);
}

/* Padding in the file may be overwritten, which spares reading old chunks; in the program's memory it may
 * not. */
static bool find_kept(struct type_conversion *conversion, struct failure *failure)
{
    const bool reading = conversion->direction == TO_MEMORY;
    const size_t bytes = reading ? conversion->memory_bytes : conversion->file_bytes;
    uint8_t *kept = failure_calloc(failure, bytes, 1);
    if (!kept)
        return false;

    hid_t memory = h5.Tcopy(conversion->memory_type);
    hid_t file = h5.Tcopy(conversion->file_type);
    flag_kept(kept, reading ? file : memory, reading ? memory : file, reading);
    if (memchr(kept, true, bytes))
        conversion->kept = kept;
    else
        free(kept);
    return true;
}

/* HDF5 applies a transform only on the way to or from a dataset, and to values in the memory type. */
static bool open_transform(struct type_conversion *conversion, struct failure *failure)
{
    conversion->scratch_file = memory_file_open(NULL, 0, failure);
    if (conversion->scratch_file < 0)
        return false;

    const uint64_t elements = conversion->batch_elements;
    hid_t space = h5.Screate_simple(1, &elements, NULL);
    hid_t type = h5.Tcopy(conversion->memory_type);
    conversion->scratch_dataset =
        h5.Dcreate2(conversion->scratch_file, "batch", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    bool opened = real_hdf5_check(conversion->scratch_dataset, "making a scratch dataset", failure);
    real_hdf5_release(type);
    real_hdf5_release(space);
    return opened;
}

bool type_conversion_open(struct type_conversion *conversion, hid_t dataset, hid_t memory_type,
                          hid_t transfer_list, enum direction direction, uint64_t elements,
                          struct failure *failure)
{
    conversion->direction = direction;
    conversion->memory_type = memory_type;
    conversion->transfer_list = transfer_list;
    conversion->file_type = h5.Dget_type(dataset);
    htri_t same = conversion->file_type < 0 ? -1 : h5.Tequal(memory_type, conversion->file_type);
    if (!real_hdf5_check(same, "reading the memory type", failure))
        return false;
    conversion->memory_bytes = h5.Tget_size(memory_type);
    conversion->file_bytes = h5.Tget_size(conversion->file_type);

    bool transforms = transfer_list_has_transform(transfer_list);
    conversion->needed = elements > 0 && (!same || transforms);
    if (!conversion->needed)
        return true;

    const size_t element_bytes = larger(conversion->memory_bytes, conversion->file_bytes);
    conversion->batch_elements = smaller(elements, divide_up(BATCH_BYTES, element_bytes));
    const size_t bytes = conversion->batch_elements * element_bytes;
    if (!buffer_reserve(&conversion->batch, bytes, 0, failure) ||
        !buffer_reserve(&conversion->background, bytes, 0, failure))
        return false;
    memset(conversion->background.bytes, 0, bytes);
    return (same || find_kept(conversion, failure)) && (!transforms || open_transform(conversion, failure));
}

void type_conversion_close(struct type_conversion *conversion)
{
    real_hdf5_release(conversion->scratch_dataset);
    real_hdf5_release(conversion->scratch_file);
    real_hdf5_release(conversion->file_type);
    buffer_free(&conversion->batch);
    buffer_free(&conversion->background);
    free(conversion->kept);
}

/* The scratch file takes no collective list, and H5Pcopy fails on a transform with an exponent, as in 1e-3.
 */
static bool write_transformed(const struct type_conversion *conversion, hid_t space, hid_t part,
                              struct failure *failure)
{
    const hid_t list = conversion->transfer_list;
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (h5.Pget_dxpl_mpio && h5.Pget_dxpl_mpio(list, &mode) >= 0)
        h5.Pset_dxpl_mpio(list, H5FD_MPIO_INDEPENDENT);
    const bool written = real_hdf5_check(h5.Dwrite(conversion->scratch_dataset, conversion->memory_type,
                                                   space, part, list, conversion->batch.bytes),
                                         "applying the data transform", failure);
    if (mode != H5FD_MPIO_INDEPENDENT)
        h5.Pset_dxpl_mpio(list, mode);
    return written;
}

static bool transform(struct type_conversion *conversion, uint64_t count, struct failure *failure)
{
    if (conversion->scratch_dataset <= 0)
        return true;

    const hid_t id = conversion->scratch_dataset;
    const hid_t type = conversion->memory_type;
    hid_t space = h5.Screate_simple(1, &count, NULL);
    const uint64_t start = 0;
    hid_t part = h5.Dget_space(id);
    const bool transformed =
        real_hdf5_check(h5.Sselect_hyperslab(part, H5S_SELECT_SET, &start, NULL, &count, NULL),
                        "selecting in a scratch dataset", failure) &&
        write_transformed(conversion, space, part, failure) &&
        real_hdf5_check(h5.Dread(id, type, space, part, H5P_DEFAULT, conversion->batch.bytes),
                        "reading a scratch dataset", failure);
    real_hdf5_release(part);
    real_hdf5_release(space);
    return transformed;
}

static bool convert(struct type_conversion *conversion, hid_t from, hid_t to, size_t count,
                    struct failure *failure)
{
    return real_hdf5_check(h5.Tconvert(from, to, count, conversion->batch.bytes, conversion->background.bytes,
                                       conversion->transfer_list),
                           "converting between the memory type and the dataset's", failure);
}

bool type_conversion_run(struct type_conversion *conversion, size_t count, struct failure *failure)
{
    if (conversion->direction == TO_FILE)
        return transform(conversion, count, failure) &&
               convert(conversion, conversion->memory_type, conversion->file_type, count, failure);
    return convert(conversion, conversion->file_type, conversion->memory_type, count, failure) &&
           transform(conversion, count, failure);
}
