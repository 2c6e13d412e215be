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
    struct reservation reservation; /* on rank 0 */
    bool reserved;                  /* the same on every rank: rank 0 may have set space aside */
    struct map notes;               /* by address; see chunk_index.c */
    size_t ledger_room;
};

static inline struct mpio_store *mpio_store_of(const struct file *file)
{
    return (struct mpio_store *)file->store;
}

/* Collective. Sets the file's store on every rank, or on none, with `failure` agreed. */
bool mpio_store_open(struct file *file, MPI_File *handle, hid_t access_list, struct failure *failure);

/* Every rank; no messages. Makes sure that `bytes` more will fit on the disk, in so many aligned chunks. */
bool mpio_store_reserve(const struct file *file, uint64_t bytes, uint64_t aligned_chunks,
                        struct failure *failure);

#endif
