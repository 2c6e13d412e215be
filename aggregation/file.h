/* An open, writable MPI-IO file, as the engine sees it. */
#ifndef AGGREGATION_FILE_H
#define AGGREGATION_FILE_H

#include "support/map.h"
#include "support/real_hdf5.h"
#include "support/settings.h"
#include "support/team.h"

struct file {
    /* Set by whoever opens it; the rest starts zeroed. */
    struct team team;
    struct settings settings; /* rank 0's, but for those that are per rank */
    char *name;
    MPI_File *handle; /* from H5Fget_vfd_handle() */
    uint64_t circle;  /* the same for the open files of this process that have the same ranks */

    hid_t driver;
    uint64_t alignment_bytes;
    uint64_t alignment_threshold_bytes;
    int fd;                   /* rank 0's own descriptor, to reserve space with; otherwise -1 */
    bool reserved;            /* space has been reserved past the end of the file */
    unsigned threads;         /* 0 until the first write that could use them */
    struct map stale_masks;   /* see storage.h */
    struct map stored_chunks; /* this rank's share of the chunks stored so far, if there is to be a report */
    struct map allocated_early; /* see prefill.h */
    struct journal *journal;    /* see deferred.h; NULL if no dataset can defer */
};

/* Finishes the set-up, given the access list that the file was opened with. Local, and cannot fail. */
void file_start(struct file *file, hid_t access_list);

/* Collective, just before MPI_File_close(). Gives back reserved space and frees what the engine holds. No
 * HDF5. */
void file_stop(struct file *file);

/* Makes sure that `chunks` more chunks, of `bytes` in all, will fit on the disk. Every rank calls it; no
 * messages. */
bool file_reserve(struct file *file, uint64_t bytes, uint64_t aligned_chunks, struct failure *failure);

/* Collective. Settles `threads`. Until then a rank filters on one thread. */
void file_count_threads(struct file *file);

#endif
