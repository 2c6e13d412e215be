/* What the engine knows about a dataset. */
#ifndef AGGREGATION_ENGINE_DATASET_H
#define AGGREGATION_ENGINE_DATASET_H

#include "aggregation/engine/file.h"
#include "aggregation/geometry/grid.h"
#include "support/hdf5/real_hdf5.h"
#include "support/memory.h"
#include "support/tally.h"

/* A filter as the dataset stores it. */
struct filter {
    unsigned id;
    unsigned flags;
    size_t value_count;
    unsigned *values;
};

struct dataset {
    /* Set by the caller before dataset_describe(); the rest starts zeroed. */
    struct file *file;
    hid_t id;              /* that of the present call */
    uint64_t address;      /* from real_hdf5_identify() */
    const char *label;     /* its path as a word of a log line */
    struct tally *tally;   /* never NULL */
    struct ruling *ruling; /* NULL if the file has no rules */

    const char *refusal; /* NULL if it is routed; else the route log's word for why not */
    struct grid grid;    /* chunk_bytes is set for any chunked dataset */
    uint64_t max_bytes;  /* UINT64_MAX if it is unlimited */
    size_t filter_count;
    struct filter filters[PIPELINE_MAX_STAGES];
    bool needs_hdf5_filters; /* a filter has no codec of ours on this rank, so HDF5 runs the pipeline */
    struct pipeline pipeline;
    bool has_compress_pipeline; /* its filters equal those of its `compress` setting */
    bool has_added_pipeline;    /* and we gave them to a dataset that asked for none */
    bool is_virtual;
    bool raw_edges;        /* chunks that reach past the extent are stored unfiltered */
    bool fills_new_chunks; /* with the fill value, and not with zeros */
    bool allocates_early;  /* as its creation list has it; see prefill.h */
    bool allocates_late;   /* the first chunk to be stored makes HDF5 allocate and fill all */
    void *fill;            /* one element; NULL is zeros */
    struct arena arena;

    /* For reads. */
    bool routes_reads;        /* set by the caller, alike on every rank */
    bool keeps_chunks;        /* likewise: no change escapes us, so decoded ones may be kept between calls */
    bool skips_absent_chunks; /* reading one leaves the program's buffer as it was */
    bool has_had_chunks;      /* a read has met one */
    unsigned absent_reads, reads_to_skip; /* in a row that found no chunk; see read.c */
    uint64_t last_change;                 /* as of which the grid and `contents` hold; or 0 */
    uint64_t contents;   /* stands for the dataset as it is stored now, within this process */
    hid_t standard_type; /* a predefined one that equals the file's; 0 until asked, and negative if none */
    struct cache_grant {
        bool asked;
        uint64_t chunks;
        uint64_t chunks_left;
        uint64_t bytes;
    } grant;

    struct buffer met; /* see dataset_meet_chunk() */
    uint64_t met_row_chunks;
};

/*
 * Decides whether the dataset is routed, the same way on every rank and for every handle, and if so
 * learns the rest. Reads its header, unless it is contiguous. Call dataset_forget() whatever the result.
 */
bool dataset_describe(struct dataset *dataset, struct failure *failure);
void dataset_forget(struct dataset *dataset);

/* Brings the grid up to date with the dataset's extent. Local. */
bool dataset_refresh(struct dataset *dataset, struct failure *failure);

/* The same for a read. It sets `contents`, and does not ask HDF5 if no change has been noted since. */
bool dataset_refresh_for_read(struct dataset *dataset, struct failure *failure);

/* How many chunks HDF5's own cache would hold, as of the first call. */
uint64_t dataset_chunks_in_hdf5_cache(struct dataset *dataset);

/*
 * True the first time for each chunk. HDF5's cache may absorb a program that comes back to a chunk, and so
 * beat any filtering of ours. This is only a hint, and no value may depend on it.
 */
bool dataset_meet_chunk(struct dataset *dataset, uint64_t chunk);

/*
 * Before a chunk is cached at that cost. The chunk cache may always hold as much as HDF5's own caches would,
 * at the sizes that the program has set, for as long as their datasets are open.
 */
void dataset_grant_cache(struct dataset *dataset, uint64_t bytes);

/* The settings that a rule can change, and the rounding or NULL. */
enum deflate_mode dataset_deflate_mode(const struct dataset *dataset);
bool dataset_is_set_to_defer(const struct dataset *dataset);
const struct rounding *dataset_rounding(const struct dataset *dataset);

/* True if the type holds variable-length data or references, which are never routed. */
bool dataset_type_is_variable(hid_t type);

bool dataset_chunk_is_raw(const struct dataset *dataset, uint64_t chunk);

/* Sets a whole raw chunk to the fill value, or without `with_value` to zeros. */
void dataset_fill(const struct dataset *dataset, bool with_value, void *raw);
void dataset_fill_elements(const struct dataset *dataset, bool with_value, void *values, uint64_t elements);

#endif
