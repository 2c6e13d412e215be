/* A program's collective transfer list, made independent for the length of one call. */
#ifndef INTERPOSE_POLICY_INDEPENDENT_LIST_H
#define INTERPOSE_POLICY_INDEPENDENT_LIST_H

#include "support/hdf5/real_hdf5.h"

/* H5Pcopy fails on a transform with an exponent, so a list with a transform is changed and changed back. */
static inline hid_t independent_list_make(hid_t collective)
{
    const hid_t list = h5.Pget_data_transform(collective, NULL, 0) <= 0 ? h5.Pcopy(collective) : collective;

    h5.Pset_dxpl_mpio(list, H5FD_MPIO_INDEPENDENT);
    return list;
}

static inline void independent_list_end(hid_t list, hid_t collective)
{
    if (list == collective)
        h5.Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE);
    else
        real_hdf5_release(list);
}

#endif
