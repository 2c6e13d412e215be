#include "interpose/paths/by_hdf5.h"

#include <stdlib.h>
#include <sys/uio.h>

static herr_t transfer(struct call *call, const struct arguments *given, enum direction direction,
                       bool independently)
{
    const struct next_functions *next = &call->library->next;
    const hid_t id = call->dataset->dataset.id;
    struct independent_list independent = {given->transfer_list, 0};

    if (independently && path_transfer_mode(call, given->transfer_list) == TRANSFER_COLLECTIVE)
        independent = transfer_list_make_independent(given->transfer_list);
    const herr_t status = (herr_t)CALL_FORWARD(
        call, direction == TO_FILE ? next->Dwrite(id, given->memory_type, given->memory_space,
                                                  given->file_space, independent.list, given->buffer)
                                   : next->Dread(id, given->memory_type, given->memory_space,
                                                 given->file_space, independent.list, (void *)given->buffer));
    if (independent.collective) {
        call_work(call);
        transfer_list_restore(independent);
    }
    return status;
}

herr_t by_hdf5_read(struct call *call, const struct arguments *arguments, bool independently)
{
    return transfer(call, arguments, TO_MEMORY, independently);
}

/* In the file's type, and after any transform; or NULL. */
static void *copy_rounded(const struct dataset *dataset, const struct arguments *arguments,
                          uint64_t *elements, struct failure *failure)
{
    struct request request;
    void *copy = request_open_whole(&request, dataset, arguments, failure)
                     ? failure_calloc(failure, request.bytes, 1)
                     : NULL;

    *elements = copy ? request.bytes / dataset_rounding(dataset)->element_bytes : 0;
    if (*elements > 0 && !request_read(&request, 0, copy, request.bytes, failure))
        *elements = 0;
    request_close(&request);
    return copy;
}

/* A reference to the dataspace that describes the program's buffer, or a negative number if that is flat. */
static hid_t space_of_buffer(const struct dataset *dataset, const struct arguments *arguments)
{
    const hid_t given = arguments->memory_space == H5S_ALL ? arguments->file_space : arguments->memory_space;

    if (given > SPACE_FROM_LIST)
        return h5.Iinc_ref(given) < 0 ? H5I_INVALID_HID : given;
    const hid_t whole = given == SPACE_BLOCK ? H5I_INVALID_HID : h5.Dget_space(dataset->id);
    if (given != SPACE_FROM_LIST)
        return whole;
    const hid_t listed = real_hdf5_listed_selection(arguments->transfer_list, whole, NULL);
    real_hdf5_release(whole);
    return listed;
}

static herr_t give_all(const void **source, size_t *bytes, void *context)
{
    const struct iovec *all = context;

    *source = all->iov_base;
    *bytes = all->iov_len;
    return 0;
}

/*
 * Unless both selections have one shape, HDF5 maps element by element, and crashes at 32 dimensions. So the
 * copy is laid out as the program's buffer is, memory permitting. Gives its dataspace.
 */
static hid_t lay_out(const struct dataset *dataset, const struct arguments *arguments, hid_t type,
                     void **copy, uint64_t elements)
{
    const size_t element_bytes = dataset_rounding(dataset)->element_bytes;
    const hid_t space = space_of_buffer(dataset, arguments);
    const int64_t room = space < 0 ? 0 : h5.Sget_simple_extent_npoints(space);

    if ((uint64_t)room == elements && h5.Sget_select_type(space) != H5S_SEL_POINTS)
        return space;
    void *spread = room > 0 ? malloc(saturating_product((uint64_t)room, element_bytes)) : NULL;
    if (spread &&
        h5.Dscatter(give_all, &(struct iovec){*copy, elements * element_bytes}, type, space, spread) >= 0) {
        free(*copy);
        *copy = spread;
        return space;
    }
    free(spread);
    real_hdf5_release(space);
    return h5.Screate_simple(1, &elements, NULL);
}

/* Other ranks may be waiting in HDF5, so one that cannot make the copy writes nothing there, and then fails.
 */
static herr_t write_rounded(struct call *call, const struct arguments *arguments, bool independently,
                            struct failure *failure)
{
    const struct dataset *dataset = &call->dataset->dataset;
    const hid_t list = arguments->transfer_list;
    uint64_t elements;

    call_work(call);
    void *copy = copy_rounded(dataset, arguments, &elements, failure);
    const hid_t plain = transfer_list_has_transform(list) ? h5.Pcopy(list) : H5I_INVALID_HID;
    const hid_t type = h5.Dget_type(dataset->id);
    const hid_t in_memory =
        elements > 0 ? lay_out(dataset, arguments, type, &copy, elements) : h5.Dget_space(dataset->id);
    const struct arguments rounded = {type, in_memory, elements > 0 ? arguments->file_space : in_memory,
                                      plain >= 0 ? plain : list, copy ? copy : &elements};

    if (elements == 0)
        h5.Sselect_none(in_memory);
    if (plain >= 0)
        h5.Pset_data_transform(plain, "x");
    const herr_t status = transfer(call, &rounded, TO_FILE, independently);
    call_work(call);
    real_hdf5_release(in_memory);
    real_hdf5_release(type);
    real_hdf5_release(plain);
    free(copy);
    return status;
}

herr_t by_hdf5_write(struct call *call, const struct arguments *arguments, bool independently,
                     struct failure *failure)
{
    return dataset_rounding(&call->dataset->dataset) ? write_rounded(call, arguments, independently, failure)
                                                     : transfer(call, arguments, TO_FILE, independently);
}

bool by_hdf5_write_if_rounded(struct call *call, const struct arguments *arguments, struct failure *failure)
{
    const struct dataset *dataset = &call->dataset->dataset;

    /* Whether it is rounded is then not known. */
    if (failure->failed && dataset->file->rules && dataset->file->team.size == 1)
        return true;
    if (!dataset_rounding(dataset))
        return false;
    write_rounded(call, arguments, false, failure);
    return true;
}
