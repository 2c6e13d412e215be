/* For programs that do not know of the pipeline that H5SLUICE_COMPRESS has added to their datasets. */
#ifndef INTERPOSE_POLICY_ADDED_PIPELINE_H
#define INTERPOSE_POLICY_ADDED_PIPELINE_H

#include "aggregation/engine/dataset.h"

/* False if no open file can be under the setting. Quick. */
bool added_pipeline_is_possible(void);

bool added_pipeline_is_in_netcdf(const void *caller);

/*
 * Takes the pipeline out of the list that H5Dget_create_plist gave, if the caller is netCDF-C. It refuses
 * nc_var_par_access(NC_INDEPENDENT) for a variable that it knows to be filtered, even for reading.
 */
void added_pipeline_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list);

/*
 * True if what H5Dwrite_chunk was given for such a dataset is a raw chunk, from a program that does not
 * know of the pipeline. The file does not say who chose the filters, so the bytes have to.
 */
bool added_pipeline_chunk_is_raw(const struct dataset *dataset, uint32_t mask, const void *chunk,
                                 size_t bytes, struct failure *failure);

#endif
