#include "aggregation/filtering/hdf5_filters.h"

#include "aggregation/engine/memory_file.h"

#include <stdlib.h>
#include <string.h>

/*
 * Creating a dataset runs each filter's set_local callback, and some of those rewrite parameters that
 * they have already set. So the scratch dataset is created with Fletcher-32, which has no callback, in
 * place of every filter, and the real numbers are then written into the file's image. In the earliest
 * format the header has no checksum, and a filter's number stands 8 bytes before its name.
 */
#define PLACEHOLDER_NAME "fletcher32"
enum { ID_BEFORE_NAME_BYTES = 8 };

#define DATASET_NAME "chunk"

static const uint64_t origin[MAX_DIMENSIONS];

static bool create_with_placeholders(hid_t file, hid_t type, const struct dataset *dataset,
                                     struct failure *failure)
{
    const struct grid *grid = &dataset->grid;
    hid_t space = h5.Screate_simple((int)grid->dimensions, grid->chunk, NULL);
    hid_t list = h5.Pcreate(*h5.dataset_create);
    herr_t status = h5.Pset_chunk(list, (int)grid->dimensions, grid->chunk);

    for (size_t i = 0; status >= 0 && i < dataset->filter_count; i++) {
        const struct filter *filter = &dataset->filters[i];
        status = h5.Pset_filter(list, FILTER_FLETCHER32, filter->flags, filter->value_count, filter->values);
    }
    hid_t id =
        status < 0 ? status : h5.Dcreate2(file, DATASET_NAME, type, space, H5P_DEFAULT, list, H5P_DEFAULT);
    bool created = real_hdf5_check(id, "making a scratch dataset", failure);
    real_hdf5_release(id);
    real_hdf5_release(list);
    real_hdf5_release(space);
    return created && real_hdf5_check(h5.Fflush(file, H5F_SCOPE_LOCAL), "flushing a scratch file", failure);
}

static bool replace_placeholders(unsigned char *image, size_t image_bytes, const struct dataset *dataset,
                                 struct failure *failure)
{
    /* A field of the type could have the same name, but not after this number and this length of name. */
    static const unsigned char id_and_length[] = {FILTER_FLETCHER32, 0, 16, 0};
    size_t replaced = 0;

    for (size_t at = 0; at + ID_BEFORE_NAME_BYTES + sizeof PLACEHOLDER_NAME <= image_bytes; at++)
        if (memcmp(image + at, id_and_length, sizeof id_and_length) == 0 &&
            memcmp(image + at + ID_BEFORE_NAME_BYTES, PLACEHOLDER_NAME, sizeof PLACEHOLDER_NAME) == 0 &&
            replaced++ < dataset->filter_count) {
            image[at] = (unsigned char)dataset->filters[replaced - 1].id;
            image[at + 1] = (unsigned char)(dataset->filters[replaced - 1].id >> 8);
        }
    return replaced == dataset->filter_count ||
           FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                      "this HDF5 stores a filter pipeline in a way that we do not know");
}

static hid_t reopen_with_real_filters(hid_t draft, const struct dataset *dataset, struct failure *failure)
{
    ssize_t bytes = h5.Fget_file_image(draft, NULL, 0);
    if (!real_hdf5_check(bytes, "measuring a scratch file", failure))
        return H5I_INVALID_HID;

    hid_t file = H5I_INVALID_HID;
    unsigned char *image = failure_calloc(failure, 1, (size_t)bytes);
    if (image &&
        real_hdf5_check(h5.Fget_file_image(draft, image, (size_t)bytes), "copying a scratch file", failure) &&
        replace_placeholders(image, (size_t)bytes, dataset, failure))
        file = memory_file_open(image, (size_t)bytes, failure);
    free(image);
    return file;
}

static bool open_file(struct hdf5_filters *hdf5_filters, const struct dataset *dataset,
                      struct failure *failure)
{
    hdf5_filters_close(hdf5_filters);
    hdf5_filters->type = h5.Tcopy(dataset->id);
    if (!real_hdf5_check(hdf5_filters->type, "copying the dataset's type", failure))
        return false;

    hid_t draft = memory_file_open(NULL, 0, failure);
    if (draft >= 0 && create_with_placeholders(draft, hdf5_filters->type, dataset, failure))
        hdf5_filters->file = reopen_with_real_filters(draft, dataset, failure);
    real_hdf5_release(draft);
    return hdf5_filters->file > 0;
}

/* Each use opens the dataset anew, because HDF5 remembers the filter mask of the last chunk. */
static hid_t open_dataset(struct hdf5_filters *hdf5_filters, const struct dataset *dataset,
                          struct failure *failure)
{
    if (hdf5_filters->file <= 0 && !open_file(hdf5_filters, dataset, failure))
        return H5I_INVALID_HID;

    hid_t list = h5.Pcreate(*h5.dataset_access);
    hid_t id =
        h5.Pset_chunk_cache(list, 0, 0, 0) < 0 ? -1 : h5.Dopen2(hdf5_filters->file, DATASET_NAME, list);
    real_hdf5_check(id, "opening a scratch dataset", failure);
    real_hdf5_release(list);
    return id;
}

/* A chunk that replaces one of its own size would keep that one's filter mask. */
static herr_t drop_chunk(hid_t id, const struct dataset *dataset)
{
    return h5.Dset_extent(id, origin) < 0 ? -1 : h5.Dset_extent(id, dataset->grid.chunk);
}

bool hdf5_filters_encode(struct hdf5_filters *hdf5_filters, const struct dataset *dataset, const void *raw,
                         struct buffer *out, size_t offset, size_t *stored_bytes, uint32_t *mask,
                         struct failure *failure)
{
    hid_t id = open_dataset(hdf5_filters, dataset, failure);
    uint64_t bytes = 0;
    bool encoded =
        id >= 0 && real_hdf5_check(drop_chunk(id, dataset), "emptying a scratch dataset", failure) &&
        real_hdf5_check(h5.Dwrite(id, hdf5_filters->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw),
                        "a filter failed", failure) &&
        real_hdf5_check(h5.Dget_chunk_storage_size(id, origin, &bytes), "a filter failed", failure) &&
        buffer_reserve(out, offset + bytes, offset, failure) &&
        real_hdf5_check(real_hdf5_read_chunk(id, origin, mask, out->bytes + offset, bytes),
                        "taking a chunk from a scratch dataset", failure);

    real_hdf5_release(id);
    *stored_bytes = bytes;
    return encoded;
}

bool hdf5_filters_decode(struct hdf5_filters *hdf5_filters, const struct dataset *dataset, const void *stored,
                         size_t stored_bytes, uint32_t mask, void *raw, struct failure *failure)
{
    hid_t id = open_dataset(hdf5_filters, dataset, failure);
    bool placed = id >= 0 &&
                  real_hdf5_check(drop_chunk(id, dataset), "emptying a scratch dataset", failure) &&
                  real_hdf5_check(h5.Dwrite_chunk(id, H5P_DEFAULT, mask, origin, stored_bytes, stored),
                                  "putting a chunk in a scratch dataset", failure);
    real_hdf5_release(id);
    if (!placed)
        return false;

    id = open_dataset(hdf5_filters, dataset, failure);
    bool decoded =
        id >= 0 && real_hdf5_check(h5.Dread(id, hdf5_filters->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, raw),
                                   "a filter failed", failure);
    real_hdf5_release(id);
    return decoded;
}

void hdf5_filters_close(struct hdf5_filters *hdf5_filters)
{
    real_hdf5_release(hdf5_filters->type);
    real_hdf5_release(hdf5_filters->file);
    *hdf5_filters = (struct hdf5_filters){0};
}
