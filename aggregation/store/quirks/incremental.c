#include "aggregation/store/quirks/incremental.h"

#include "aggregation/store/mpio/stand_in.h"

static bool is_needed(hid_t creation_list)
{
    unsigned options = 0;

    return h5.old_parallel_filters && creation_list != H5P_DEFAULT &&
           h5.Pget_chunk_opts(creation_list, &options) >= 0 &&
           (options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS) && h5.Pget_nfilters(creation_list) > 0;
}

/* H5Dopen would allocate everything after all if the dataset had no index, so a chunk is entered and dropped.
 */
static void create_index(hid_t id)
{
    static const uint64_t zeros[MAX_DIMENSIONS];
    uint64_t extent[MAX_DIMENSIONS];
    hid_t space = h5.Dget_space(id);

    if (h5.Sget_simple_extent_dims(space, extent, NULL) > 0 && h5.Sget_select_npoints(space) > 0 &&
        stand_in_write(id, zeros, &(struct extent){.bytes = 1}, NULL)) {
        h5.Dset_extent(id, zeros);
        h5.Dset_extent(id, extent);
    }
    real_hdf5_release(space);
}

hid_t incremental_create(struct file *file, hid_t creation_list, store_creator *create, const void *context)
{
    const struct mpio_store *store = mpio_store_of(file);
    H5FD_t *driver = is_needed(creation_list) ? real_hdf5_driver_state(store->handle, store->driver) : NULL;
    if (!driver)
        return H5I_INVALID_HID;

    const unsigned long features = driver->feature_flags;
    hid_t list = h5.Pcopy(creation_list);
    h5.Pset_alloc_time(list, H5D_ALLOC_TIME_INCR);
    driver->feature_flags &= ~(unsigned long)DRIVER_ALLOCATES_EARLY;
    hid_t id = create(context, list);
    driver->feature_flags = features;
    real_hdf5_release(list);
    if (id >= 0)
        create_index(id);
    return id;
}
