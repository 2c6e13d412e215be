/* What the routed reads of one file keep from call to call: where the ranks meet, and where chunks lie. */
#ifndef AGGREGATION_READ_FILE_READS_H
#define AGGREGATION_READ_FILE_READS_H

#include "aggregation/engine/dataset.h"
#include "aggregation/store/schedule.h"

/* Whether any dataset of a file with these settings may have its reads routed. */
static inline bool file_reads_are_wanted(const struct settings *settings)
{
    return settings->reads || settings_may_compress(settings);
}

/* Both are collective, and touch no metadata. The first sets file->reads on every rank, or on none. */
bool file_reads_start(struct file *file, struct failure *failure);
void file_reads_stop(struct file *file);

/*
 * The store's locate(), for a chunk that the program has selected on this rank. With `may_recall`, it spares
 * the lookup of a recent chunk, as HDF5's own chunk cache does. What it recalls depends on this rank's
 * selections alone, so ranks that read alike also look up alike. Sets whether the chunk was a recent one.
 */
bool file_reads_locate(const struct dataset *dataset, uint64_t chunk, bool may_recall, struct extent *extent,
                       bool *recent, struct failure *failure);

/* What the ranks learn when they meet in a collective read. The same on all that have come. */
struct read_votes {
    bool none_routes;   /* all are here, and all for HDF5's own collective read */
    bool same_dataset;  /* all are here, and all for one dataset whose reads are routed */
    bool several_hosts; /* in the team */
    uint64_t most_nanoseconds;
    uint64_t chunk_nanoseconds;
};

/*
 * Waits a bounded time for the other ranks. `dataset` is NULL unless this rank's read is routed. The last two
 * are what decoding would take on this rank, in all and for one chunk; the result has their maxima.
 */
struct read_votes file_reads_meet(struct file *file, const struct dataset *dataset, uint64_t own_nanoseconds,
                                  uint64_t chunk_nanoseconds);

#endif
