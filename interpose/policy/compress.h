/* H5SLUICE_COMPRESS: chunks and a pipeline for new datasets that asked for no filter. */
#ifndef INTERPOSE_POLICY_COMPRESS_H
#define INTERPOSE_POLICY_COMPRESS_H

#include "aggregation/engine/dataset.h"
#include "interpose/binding/library.h"
#include "interpose/registry/open_files.h"

struct compression {
    const char *refusal; /* the route log's word for why the dataset is left alone; or NULL */
    hid_t list;          /* the creation list to use in place of the program's, for the caller to close */
    unsigned dimensions;
    uint64_t chunk[MAX_DIMENSIONS];
};

/*
 * Collective. The list to open a file with: the program's, or a copy without collective metadata reads, for
 * the caller to close. A chunk index is metadata, so with them a rank that reads or measures a dataset alone,
 * as it may a contiguous one, would wait for the others.
 */
hid_t compress_access_list(struct library *library, hid_t access);

/* Collective, and gives the same answer on every rank. The program's list is not changed. */
void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list);

void compress_log(const struct compression *plan, const struct open_file *file, const char *label);

/* False if no open file can be under the setting. Quick. */
bool compress_may_be_set(void);

/*
 * Takes that pipeline out of the list that H5Dget_create_plist gave, if the caller is netCDF-C. It refuses
 * nc_var_par_access(NC_INDEPENDENT) for a variable that it knows to be filtered, even for reading.
 */
void compress_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list);

/*
 * True if what H5Dwrite_chunk was given for such a dataset is a raw chunk, from a program that does not
 * know of the pipeline. The file does not say who chose the filters, so the bytes have to.
 */
bool compress_chunk_is_raw(const struct dataset *dataset, uint32_t mask, const void *chunk, size_t bytes,
                           struct failure *failure);

#endif
