/* An open file, as the engine sees it. Each job keeps its own state behind one pointer. */
#ifndef AGGREGATION_ENGINE_FILE_H
#define AGGREGATION_ENGINE_FILE_H

#include "aggregation/engine/engine.h"
#include "aggregation/engine/ruling.h"
#include "support/map.h"
#include "support/mpi/team.h"

struct file {
    struct engine *engine;
    struct team team;
    struct settings settings; /* rank 0's, but for those that are per rank */
    char *name;
    struct file_rules *rules; /* NULL if none concerns it */

    bool read_only;
    struct file_reads *reads; /* NULL if no dataset's reads are routed */
    uint64_t last_change;     /* by a count that all files share */
    bool has_cached_chunks;

    const struct store *store;
    struct journal *journal;  /* NULL if no dataset can defer */
    struct map stored_chunks; /* this rank's share of the chunks stored so far, if there is to be a report */
    unsigned threads;         /* 0 until the first write that could use them */
    uint64_t whole_chunk_bytes; /* that small writes have handed to HDF5 */
    uint64_t added_cache_bytes; /* that HDF5 has been given for datasets that we made chunked */
    uint64_t
        failed_lookups; /* in a serial file; each may have dropped a changed chunk that it could not store */
    bool economising;   /* memory has run out before */
    bool damaged;       /* this rank has seen the index point at chunks that were not written */
    bool doubted;       /* this rank has warned that the order of two writes is unknown */

    /* Unless NULL, a store calls this before a write that does not go through MPI_File_write_at(). */
    void (*before_overwrite)(struct file *file, uint64_t offset, uint64_t bytes);
};

/*
 * After the agreed `failure` for lack of memory: frees what the engine holds, and gives this file one thread
 * and a smaller BUFFER from now on. False, on every rank, if a round held no more than one chunk of that size
 * already.
 */
bool file_economise(struct file *file, size_t chunk_bytes, const struct failure *failure);

/* Collective. Settles `threads`. Until then a rank filters on one thread. */
void file_count_threads(struct file *file);

/* The memory for a write's rounds. The same on every rank. */
uint64_t file_round_bytes(const struct file *file);

/* When any stored chunk or extent may have changed, or a dataset gone. What reads have kept of the file goes.
 */
void file_note_change(struct file *file);

#endif
