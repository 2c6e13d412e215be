#include "interpose/policy/forwarded_write.h"

#include "aggregation/request/transfer_list.h"
#include "interpose/report/report_summary.h"

#include <stdlib.h>

void forwarded_write_count(struct open_dataset *handle, const struct arguments *arguments)
{
    struct report_entry *entry = handle->entry;
    struct request request;

    if (!handle->file->report || entry->storage.is_variable)
        return;
    if (request_open_whole(&request, &handle->dataset, arguments, &(struct failure){0}) &&
        request.bytes > 0) {
        entry->forwarded_bytes += request.bytes;
        if (handle->dataset.filter_count == 0 && entry->storage.max_bytes >= REPORT_MIN_SAMPLED_BYTES)
            report_sample_take(&handle->sample, entry, handle->dataset.file->engine, &request);
    }
    request_close(&request);
}

static bool write_as_given(hid_t id, const struct arguments *arguments, hid_t list, struct failure *failure)
{
    return real_hdf5_check(h5.Dwrite(id, arguments->memory_type, arguments->memory_space,
                                     arguments->file_space, list, arguments->buffer),
                           "writing a dataset that is not routed", failure);
}

/* The copy is in the file's type, and has been through any transform. */
static bool write_copy(hid_t id, hid_t file_space, const void *copy, uint64_t elements, hid_t list,
                       struct failure *failure)
{
    const hid_t plain = transfer_list_has_transform(list) ? h5.Pcopy(list) : -1;
    const struct arguments arguments = {h5.Dget_type(id), h5.Screate_simple(1, &elements, NULL), file_space,
                                        plain >= 0 ? plain : list, copy};

    if (plain >= 0)
        h5.Pset_data_transform(plain, "x");
    const bool written = write_as_given(id, &arguments, arguments.transfer_list, failure);
    real_hdf5_release(arguments.memory_space);
    real_hdf5_release(arguments.memory_type);
    real_hdf5_release(plain);
    return written;
}

/* Other ranks may be waiting in HDF5, so one that cannot make the copy writes the exact values. */
bool forwarded_write_make(const struct open_dataset *handle, hid_t id, const struct arguments *arguments,
                          hid_t list, struct failure *failure)
{
    struct failure ignored = {0};
    struct request request;

    if (!handle || !dataset_rounding(&handle->dataset))
        return write_as_given(id, arguments, list, failure);
    void *copy = request_open_whole(&request, &handle->dataset, arguments, &ignored) && request.bytes > 0
                     ? malloc(request.bytes)
                     : NULL;
    const bool written = copy && request_read(&request, 0, copy, request.bytes, &ignored)
                             ? write_copy(id, arguments->file_space, copy,
                                          request.bytes / request.conversion.file_bytes, list, failure)
                             : write_as_given(id, arguments, list, failure);
    free(copy);
    request_close(&request);
    return written;
}
