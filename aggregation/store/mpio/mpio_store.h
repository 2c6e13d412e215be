/* The chunk store of a file that is opened with MPI-IO: HDF5 keeps the index, and we move the bytes. */
#ifndef AGGREGATION_STORE_MPIO_MPIO_STORE_H
#define AGGREGATION_STORE_MPIO_MPIO_STORE_H

#include "aggregation/store/mpio/reservation.h"
#include "aggregation/store/mpio/striping.h"
#include "aggregation/store/store.h"

struct mpio_store {
    struct store store;
    MPI_File *handle; /* from H5Fget_vfd_handle() */
    hid_t driver;
    uint64_t alignment_bytes;
    uint64_t alignment_threshold_bytes;
    bool collective_metadata_reads;
    bool needs_sync; /* other ranks see what one has written only after MPI_File_sync(), as on UnifyFS */

    struct striping striping;
    struct reservation reservation;
    struct map notes; /* by address; see chunk_index.c */
    size_t known_room;
};

static inline struct mpio_store *mpio_store_of(const struct file *file)
{
    return (struct mpio_store *)file->store;
}

/* Where the space that HDF5 has allocated ends, or 0 if that cannot be told. */
static inline uint64_t mpio_store_end(const struct mpio_store *store)
{
    return real_hdf5_allocated_end(store->handle, store->driver);
}

/* The most that HDF5 skips in order to align a chunk of that size. */
static inline uint64_t mpio_store_padding_bytes(const struct mpio_store *store, uint64_t chunk_bytes)
{
    return chunk_bytes >= store->alignment_threshold_bytes ? store->alignment_bytes - 1 : 0;
}

/* Collective. Sets the file's store on every rank, or on none, with `failure` agreed. */
bool mpio_store_open(struct file *file, MPI_File *handle, hid_t access_list, struct failure *failure);

#endif
