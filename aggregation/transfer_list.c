#include "aggregation/transfer_list.h"

/* HDF5 has functions to set the first kind of property and to get the second, so we go by their names. */

static unsigned get(hid_t list, const char *name)
{
    unsigned value = 0;
    h5.Pget(list, name, &value);
    return value;
}

static void set(hid_t list, const char *name, unsigned value)
{
    if (h5.Pexist(list, name) > 0)
        h5.Pset(list, name, &value);
}

struct io_wish transfer_list_wish(hid_t list)
{
    if (list == H5P_DEFAULT)
        return (struct io_wish){0};

    const unsigned choice = get(list, "mpio_chunk_opt_hard");
    struct io_wish wish = {.link_threshold = get(list, "mpio_chunk_opt_num")};
    if (choice == H5FD_MPIO_CHUNK_MULTI_IO || get(list, "mpio_collective_opt") == H5FD_MPIO_INDIVIDUAL_IO)
        wish.strategy = STRATEGY_MULTI_CHUNK;
    else if (choice == H5FD_MPIO_CHUNK_ONE_IO)
        wish.strategy = STRATEGY_LINKED_CHUNK;
    return wish;
}

void transfer_list_report(hid_t list, enum strategy strategy)
{
    enum { SCALAR_IO = 1 }; /* H5D_SCALAR_IO, from 1.14 */
    H5FD_mpio_xfer_t mode = H5FD_MPIO_INDEPENDENT;

    if (list == H5P_DEFAULT || h5.Pget_dxpl_mpio(list, &mode) < 0)
        return;
    const bool collective = mode == H5FD_MPIO_COLLECTIVE;
    const unsigned kind = strategy == STRATEGY_LINKED_CHUNK ? H5D_MPIO_LINK_CHUNK : H5D_MPIO_MULTI_CHUNK;
    const unsigned cause = collective ? H5D_MPIO_COLLECTIVE : H5D_MPIO_SET_INDEPENDENT;

    set(list, "actual_io_mode", collective ? H5D_MPIO_CHUNK_COLLECTIVE : H5D_MPIO_NO_COLLECTIVE);
    set(list, "actual_chunk_opt_mode", collective ? kind : H5D_MPIO_NO_CHUNK_OPTIMIZATION);
    set(list, "actual_selection_io_mode", SCALAR_IO);
    set(list, "local_no_collective_cause", cause);
    set(list, "global_no_collective_cause", cause);
}
