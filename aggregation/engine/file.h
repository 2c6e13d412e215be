/* An open, writable MPI-IO file, as the engine sees it. */
#ifndef AGGREGATION_ENGINE_FILE_H
#define AGGREGATION_ENGINE_FILE_H

#include "aggregation/store/mpio/reservation.h"
#include "support/hdf5/real_hdf5.h"
#include "support/map.h"
#include "support/mpi/team.h"
#include "support/settings/settings.h"

struct file {
    /* Set by whoever opens it; the rest starts zeroed. */
    struct team team;
    struct settings settings; /* rank 0's, but for those that are per rank */
    char *name;
    MPI_File *handle; /* from H5Fget_vfd_handle() */
    uint64_t circle;  /* the same for the open files of this process that have the same ranks */

    bool collective_metadata_reads;
    bool needs_sync; /* other ranks see what one has written only after MPI_File_sync(), as on UnifyFS */

    hid_t driver;
    uint64_t alignment_bytes;
    uint64_t alignment_threshold_bytes;
    struct reservation reservation; /* on rank 0 */
    bool reserved;                  /* the same on every rank: rank 0 may have set space aside */
    bool economising;               /* memory has run out before */
    unsigned threads;               /* 0 until the first write that could use them */
    struct map notes;               /* by address; see chunk_index.h */
    size_t ledger_room;             /* see ledger.h */
    struct map stored_chunks; /* this rank's share of the chunks stored so far, if there is to be a report */
    struct journal *journal;  /* see deferred.h; NULL if no dataset can defer */
};

/* Finishes the set-up, given the access list that the file was opened with. Local, and cannot fail. */
void file_start(struct file *file, hid_t access_list);

/* Collective, just before MPI_File_close(). Gives back reserved space and frees what the engine holds. */
void file_stop(struct file *file);

/* Makes sure that `chunks` more chunks, of `bytes` in all, will fit on the disk. Every rank calls it; no
 * messages. */
bool file_reserve(struct file *file, uint64_t bytes, uint64_t aligned_chunks, struct failure *failure);

/* Local. Whether the file's MPI-IO, or the variable that HDF5 reads, asks for a sync after each write. */
bool file_asks_for_sync(MPI_File handle);

/*
 * After the agreed `failure` for lack of memory: one thread and a smaller BUFFER for this file from now on.
 * False, on every rank, if a round held no more than one chunk of that size already.
 */
bool file_economise(struct file *file, size_t chunk_bytes, const struct failure *failure);

/* Collective. Settles `threads`. Until then a rank filters on one thread. */
void file_count_threads(struct file *file);

#endif
