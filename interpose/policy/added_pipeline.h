/* For programs that do not know that H5SLUICE_COMPRESS has made their datasets chunked and filtered. */
#ifndef INTERPOSE_POLICY_ADDED_PIPELINE_H
#define INTERPOSE_POLICY_ADDED_PIPELINE_H

#include "aggregation/request/request.h"
#include "interpose/registry/call.h"

bool added_pipeline_is_in_netcdf(const void *caller);

/*
 * Takes the pipeline out of the list that H5Dget_create_plist gave, if the caller is netCDF-C. It refuses
 * nc_var_par_access(NC_INDEPENDENT) for a variable that it knows to be filtered, even for reading.
 */
void added_pipeline_hide_from_netcdf(struct call *call, const void *caller, hid_t dataset, hid_t list);

/*
 * In contiguous storage HDF5 takes a file dataspace of any shape, and counts elements in it; in chunks it
 * takes coordinates. This makes such a transfer of the whole dataset work, and fails any other.
 */
void added_pipeline_fit_file_space(struct call *call, struct arguments *arguments, struct failure *failure);

#endif
