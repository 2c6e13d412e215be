/* H5SLUICE_COMPRESS: chunks and a pipeline for new datasets that asked for no filter. */
#ifndef INTERPOSE_POLICY_COMPRESS_H
#define INTERPOSE_POLICY_COMPRESS_H

#include "aggregation/engine/dataset.h"
#include "interpose/binding/library.h"
#include "interpose/registry/open_files.h"

struct chunking {
    unsigned dimensions;
    size_t element_bytes;
    uint64_t chunk[MAX_DIMENSIONS];
    uint64_t max_extent[MAX_DIMENSIONS];
};

struct compression {
    const char *refusal; /* the route log's word for why the dataset is left alone; or NULL */
    hid_t list;          /* the creation list to use in place of the program's, for the caller to close */
    struct chunking chunking;
    bool is_split; /* the program's own chunk was too large to keep */
};

/* Collective, and gives the same answer on every rank. The program's list is not changed. */
void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list);

void compress_log(const struct compression *plan, const struct open_file *file, const char *label);

/* False if no open file can be under the setting. Quick. */
bool compress_may_be_set(void);

/*
 * Takes that pipeline out of the list that H5Dget_create_plist gave, if the caller is netCDF-C. It refuses
 * nc_var_par_access(NC_INDEPENDENT) for a variable that it knows to be filtered, even for reading.
 * For a dataset that is SPLIT_KNOWN, any caller gets the program's own chunk and no pipeline.
 */
void compress_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list);

/*
 * True if what H5Dwrite_chunk was given for such a dataset is a raw chunk, from a program that does not
 * know of the pipeline. The file does not say who chose the filters, so the bytes have to.
 */
bool compress_chunk_is_raw(const struct dataset *dataset, uint32_t mask, const void *chunk, size_t bytes,
                           struct failure *failure);

uint64_t compress_chunk_bytes(const struct chunking *chunking);

/* Whether a dataset is stored in smaller chunks than its creator asked for. */
enum split_state {
    SPLIT_NONE,
    SPLIT_KNOWN,   /* and this process knows which it asked for */
    SPLIT_UNKNOWN, /* as in a later run */
};

/* Local. Gives the program's own chunk with SPLIT_KNOWN, and the stored one with SPLIT_UNKNOWN. */
enum split_state compress_find_split(struct chunking *chunking, hid_t dataset);

bool compress_would_split(uint64_t chunk_bytes);

/* Turns the stored chunk into the program's own, of `chunk_bytes`. False unless only one shape is possible.
 */
bool compress_infer_split(struct chunking *chunking, uint64_t chunk_bytes);

#endif
