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

/* MODE_ANY leaves all the switches to the seed. MODE_SERIAL does too, but opens no file with MPI-IO. */
enum mode { MODE_ANY, MODE_DEFAULT, MODE_DEFER, MODE_COMPRESS, MODE_SERIAL, MODES };

enum closing { CLOSE_FILE_LAST, CLOSE_FILE_FIRST, CLOSE_STRONGLY, CLOSINGS };

/* How many of this rank's calls on MPI-IO files h5sluice must have routed. */
struct routed_calls {
    unsigned writes, reads;
    bool may_write_more, may_read_more;
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the fields stand by how long they hold. */
struct sequence {
    /* Given by the caller. */
    uint64_t seed;
    const char *folder;
    MPI_Comm team; /* MPI_COMM_NULL in the reference; one process under MODE_SERIAL */
    int ranks;
    enum mode mode;
    bool always_routes_reads;
    bool real_kill; /* the first kill ends the job, and the sequence with it */
    bool alone;     /* the team has no h5sluice; with MPI-IO it then filters only the crowd */

    struct dice dice;
    char path[PATH_MAX];
    int rank;
    unsigned dataset_count;
    struct dataset datasets[MAX_DATASETS + 1]; /* after those in the file, a spare that may replace one */
    struct crowd crowd;
    bool all_serial; /* every opening is serial, and under SERIAL */
    bool uses_defer, has_rules;
    const char *pipeline;      /* H5SLUICE_COMPRESS, or empty */
    size_t compress_min_bytes; /* no more than any of `datasets` has */
    const char *wait;          /* H5SLUICE_WAIT */
    bool patient;              /* it is so long that every rank has to make each collective transfer */
    bool only_zlib;            /* DEFLATE=zlib in every opening */
    H5F_libver_t oldest_format, newest_format;
    unsigned steps_left, names_used;
    FILE *reads[MAX_RANKS];
    struct routed_calls routed;
    bool killed;
    bool recovered; /* which is done under the default settings */

    /* These hold until the file is closed. */
    bool serial; /* rank 0 has the file to itself, without MPI-IO */
    size_t chunk_cache_bytes;
    enum closing closing;
    bool takes_serial, defers_all, routes_reads, in_background; /* SERIAL, DEFER, READS and BACKGROUND */
    bool unordered;                                             /* a rank may still be in the last transfer */
    bool collective_metadata;           /* HDF5 then needs all ranks in every H5Dread and H5Dopen */
    bool may_evict, may_pass_threshold; /* the metadata cache may fill up, or reach its dirty threshold */
    bool caches_differ;                 /* the program has had the ranks look up different metadata */
    hid_t file, second_file /* or 0 */, handles[MAX_DATASETS][HANDLES];
};

static inline bool is_reference(const struct sequence *sequence)
{
    return sequence->team == MPI_COMM_NULL;
}

static inline bool is_parallel(const struct sequence *sequence)
{
    return !is_reference(sequence) && !sequence->serial;
}

/* Whether HDF5 alone has the file for now, which tests nothing by itself. */
static inline bool is_left_to_hdf5(const struct sequence *sequence)
{
    return sequence->serial && !sequence->takes_serial;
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

static inline unsigned drawn_datasets(const struct sequence *sequence)
{
    return sequence->dataset_count + 1;
}

/* Whether one of the datasets is of this kind, the spare included. */
bool has_dataset(const struct sequence *sequence, bool (*is_wanted)(const struct dataset *));

/* What can be done with a dataset in this opening. */
typedef bool dataset_test(const struct sequence *sequence, const struct dataset *dataset);
dataset_test takes_writes;
dataset_test takes_lone_writes; /* from one rank without the others */

/* Whether the program's chunk cache holds none of it. Some faults of HDF5 need a cached chunk. */
dataset_test is_never_cached;

/* Picks one of the file's datasets that passes the test, if any does. */
bool pick_dataset(struct sequence *sequence, dataset_test *test, unsigned *index);
hid_t pick_handle(const struct sequence *sequence, struct dice *dice, unsigned index);

/* Whether writes may go through the journals, where those of one call have no order. */
bool may_defer(const struct sequence *sequence);

/* Collective. A barrier, which also checks that the ranks have made the same collective calls up to it. */
void synchronise(const struct sequence *sequence);

/* Before a transfer. Deferred ones are in order only after a barrier, or if the ranks meet in the call. */
void order(struct sequence *sequence, bool collective);

#endif
