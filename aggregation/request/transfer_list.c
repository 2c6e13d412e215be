#include "aggregation/request/transfer_list.h"

/* HDF5 has functions to set the first kind of property and to get the second, so we go by their names. */

static unsigned get(hid_t list, const char *name)
{
    unsigned value = 0;
    h5.Pget(list, name, &value);
    return value;
}

static void set(hid_t list, const char *name, unsigned value)
{
    h5.Pset(list, name, &value);
}

static void set_if_known(hid_t list, const char *name, unsigned value)
{
    if (h5.Pexist(list, name) > 0)
        set(list, name, value);
}

/*
 * H5Pget_data_transform() answers no with an error, which takes microseconds. The property itself is quick to
 * get, but if there is a transform that makes a copy which cannot be freed, so then it is not got again.
 */
bool transfer_list_has_transform(hid_t list)
{
    static void *_Atomic copy;
    void *transform = copy;

    if (list == H5P_DEFAULT || (!transform && h5.Pget(list, "data_transform", &transform) >= 0 && !transform))
        return false;
    copy = transform;
    return h5.Pget_data_transform(list, NULL, 0) > 0;
}

enum transfer_mode transfer_list_mode(hid_t list)
{
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (list != H5P_DEFAULT && h5.Pget_dxpl_mpio && h5.Pget_dxpl_mpio(list, &mode) < 0)
        return TRANSFER_INVALID;
    return mode == H5FD_MPIO_COLLECTIVE ? TRANSFER_COLLECTIVE : TRANSFER_INDEPENDENT;
}

/* H5Pcopy fails on a transform with an exponent, so a list with a transform is changed and changed back. */
struct independent_list transfer_list_make_independent(hid_t list)
{
    if (transfer_list_mode(list) != TRANSFER_COLLECTIVE)
        return (struct independent_list){list, 0};
    const hid_t changed = transfer_list_has_transform(list) ? list : h5.Pcopy(list);

    h5.Pset_dxpl_mpio(changed, H5FD_MPIO_INDEPENDENT);
    return (struct independent_list){changed, list};
}

void transfer_list_restore(struct independent_list independent)
{
    if (independent.collective == 0)
        return;
    if (independent.list == independent.collective)
        h5.Pset_dxpl_mpio(independent.list, H5FD_MPIO_COLLECTIVE);
    else
        real_hdf5_release(independent.list);
}

struct io_hints transfer_list_hints(hid_t list)
{
    if (list == H5P_DEFAULT)
        return (struct io_hints){0};

    const unsigned choice = get(list, "mpio_chunk_opt_hard");
    struct io_hints hints = {.link_threshold = get(list, "mpio_chunk_opt_num")};
    if (choice == H5FD_MPIO_CHUNK_MULTI_IO || get(list, "mpio_collective_opt") == H5FD_MPIO_INDIVIDUAL_IO)
        hints.strategy = STRATEGY_MULTI_CHUNK;
    else if (choice == H5FD_MPIO_CHUNK_ONE_IO)
        hints.strategy = STRATEGY_LINKED_CHUNK;
    return hints;
}

/* Values from 1.14 on: H5D_SCALAR_IO, H5D_SEL_IO_DATASET_FILTER and H5D_MPIO_NO_SELECTION_IO. */
enum { SCALAR_IO = 1, BECAUSE_OF_FILTERS = 0x20, NO_SELECTION_IO = 0x100 };

#define NO_SELECTION_IO_CAUSE "no_selection_io_cause"

/* `cause` is what keeps the transfer from being collective, beside the list's own mode. */
static void report(hid_t list, enum strategy strategy, unsigned cause)
{
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (list == H5P_DEFAULT || !h5.Pget_dxpl_mpio || h5.Pget_dxpl_mpio(list, &mode) < 0)
        return;
    if (mode != H5FD_MPIO_COLLECTIVE)
        cause |= H5D_MPIO_SET_INDEPENDENT;
    else if (cause && h5.Pexist(list, NO_SELECTION_IO_CAUSE) > 0)
        cause |= NO_SELECTION_IO;
    const unsigned kind = strategy == STRATEGY_LINKED_CHUNK ? H5D_MPIO_LINK_CHUNK : H5D_MPIO_MULTI_CHUNK;

    set(list, "actual_io_mode", cause ? H5D_MPIO_NO_COLLECTIVE : H5D_MPIO_CHUNK_COLLECTIVE);
    set(list, "actual_chunk_opt_mode", cause ? H5D_MPIO_NO_CHUNK_OPTIMIZATION : kind);
    set_if_known(list, "actual_selection_io_mode", SCALAR_IO);
    set_if_known(list, NO_SELECTION_IO_CAUSE, BECAUSE_OF_FILTERS);
    set(list, "local_no_collective_cause", cause);
    set(list, "global_no_collective_cause", cause);
}

void transfer_list_report(hid_t list, enum strategy strategy)
{
    report(list, strategy, H5D_MPIO_COLLECTIVE);
}

void transfer_list_report_read(hid_t list, hid_t dataset, hid_t memory_type)
{
    if (list == H5P_DEFAULT)
        return;
    const bool linked =
        !h5.old_parallel_filters && get(list, "mpio_chunk_opt_hard") != H5FD_MPIO_CHUNK_MULTI_IO;
    hid_t file_type = h5.Dget_type(dataset);
    unsigned cause = h5.Tequal(memory_type, file_type) > 0 ? 0 : H5D_MPIO_DATATYPE_CONVERSION;

    real_hdf5_release(file_type);
    if (transfer_list_has_transform(list))
        cause |= H5D_MPIO_DATA_TRANSFORMS;
    report(list, linked ? STRATEGY_LINKED_CHUNK : STRATEGY_MULTI_CHUNK, cause);
}

bool transfer_list_forgives_damage(hid_t list)
{
    struct {
        H5Z_filter_func_t function;
        void *data;
    } callback = {0};

    return list != H5P_DEFAULT && (h5.Pget_edc_check(list) == H5Z_DISABLE_EDC ||
                                   (h5.Pget(list, "filter_cb", &callback) >= 0 && callback.function));
}
