/*
 * A seed's sequence of calls on one file; some seeds interleave several. It is played twice. First a team of
 * ranks plays it under h5sluice, each rank its own part, and leaves the file and what each read returned.
 * Then the reference, one process without h5sluice, plays every part in rank order on unfiltered datasets,
 * and compares.
 */
#ifndef DIFFERENTIAL_SEQUENCE_H
#define DIFFERENTIAL_SEQUENCE_H

#include "crowd.h"
#include "dataset.h"

#include <limits.h>

enum { MAX_RANKS = 7, MAX_FILES = 3, MAX_DATASETS = 3, HANDLES = 2 };

/* Which of h5sluice's settings a file is written under. MODE_ANY leaves that to the seed. */
enum mode { MODE_ANY, MODE_DEFAULT, MODE_DEFER, MODE_COMPRESS };

enum closing { CLOSE_FILE_LAST, CLOSE_FILE_FIRST, CLOSE_STRONGLY, CLOSINGS };

struct sequence {
    /* Given by the caller. */
    uint64_t seed;
    const char *folder;
    MPI_Comm team; /* MPI_COMM_NULL in the reference */
    int ranks;
    enum mode mode;
    bool always_routes_reads;
    bool real_kill;  /* the first kill ends the job, and the sequence with it */
    bool alone;      /* the team has no h5sluice, defers nothing, and filters only the crowd */
    bool all_serial; /* so is every opening, under SERIAL, and the team is one process */

    struct dice dice;
    char path[PATH_MAX];
    int rank;
    unsigned dataset_count;
    struct dataset datasets[MAX_DATASETS];
    struct crowd crowd;
    const char *pipeline;      /* H5SLUICE_COMPRESS, or empty */
    size_t compress_min_bytes; /* no more than any of `datasets` has */
    const char *wait;          /* H5SLUICE_WAIT */
    bool patient;              /* it is so long that every rank has to make each collective transfer */
    bool only_zlib;
    H5F_libver_t oldest_format, newest_format;
    unsigned steps_left;
    FILE *reads[MAX_RANKS];
    unsigned writes; /* how many of this rank's calls h5sluice must have routed */
    unsigned routed_reads;
    bool killed;

    /* These hold until the file is closed. */
    bool serial; /* rank 0 has the file to itself, without MPI-IO */
    enum closing closing;
    bool deferred;
    bool routes_reads, in_background;
    bool unordered;                     /* a rank may still be in the last transfer */
    bool collective_metadata;           /* HDF5 then needs all ranks in every H5Dread and H5Dopen */
    bool may_evict, may_pass_threshold; /* the metadata cache may fill up, or reach its dirty threshold */
    bool caches_differ;                 /* the program has had the ranks look up different metadata */
    hid_t file, handles[MAX_DATASETS][HANDLES];
};

/* How many ranks play this seed in a job of `job_ranks`. */
int sequence_ranks(uint64_t seed, int job_ranks);

/* Collective over the team. Plays all the seed's files, and gives the number of this rank's routed writes. */
unsigned sequence_play(const struct sequence *given);

static inline bool is_reference(const struct sequence *sequence)
{
    return sequence->team == MPI_COMM_NULL;
}

static inline bool is_parallel(const struct sequence *sequence)
{
    return !is_reference(sequence) && !sequence->serial;
}

/* Whether this process has the file open under h5sluice, which takes its writes. */
static inline bool is_routed(const struct sequence *sequence)
{
    return !is_reference(sequence) && (!sequence->serial || sequence->all_serial);
}

/* Whether writes may go through the journals, where those of one call have no order. */
static inline bool may_defer(const struct sequence *sequence)
{
    return sequence->deferred || (sequence->in_background && !sequence->serial);
}

/* Before 1.14, HDF5 is left the serial datasets that have the index for a single chunk. */
static inline bool has_old_single_chunk(const struct sequence *sequence, hid_t handle)
{
    H5D_chunk_index_t kind = H5D_CHUNK_IDX_BTREE;

    H5E_BEGIN_TRY
    {
        if (sequence->all_serial && !is_reference(sequence) && !H5_VERSION_GE(1, 14, 0))
            H5Dget_chunk_index_type(handle, &kind);
    }
    H5E_END_TRY;
    return kind == H5D_CHUNK_IDX_SINGLE;
}

/* Whether HDF5 alone writes the file for now, which tests nothing by itself. */
static inline bool is_left_to_hdf5(const struct sequence *sequence)
{
    return sequence->serial && !sequence->all_serial;
}

/* Whether this process has the file open, and so takes part in collective calls. */
static inline bool takes_part(const struct sequence *sequence)
{
    return is_parallel(sequence) || sequence->rank == 0;
}

/* Whether this process makes the calls of `rank`. */
static inline bool plays(const struct sequence *sequence, int rank)
{
    return sequence->rank == (is_parallel(sequence) ? rank : 0);
}

/* Collective. A barrier, which also checks that the ranks have made the same collective calls up to it. */
void synchronise(const struct sequence *sequence);

#endif
