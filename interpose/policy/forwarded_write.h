/* What a write that is left to HDF5 may still need of us, in a tracked file. Both are within a call. */
#ifndef INTERPOSE_POLICY_FORWARDED_WRITE_H
#define INTERPOSE_POLICY_FORWARDED_WRITE_H

#include "interpose/registry/open_datasets.h"

/* For the report: counts its bytes, and samples them if they are to be stored unfiltered. */
void forwarded_write_count(struct open_dataset *handle, const struct arguments *arguments);

/* HDF5's H5Dwrite with `list`, from a rounded copy if the dataset is rounded. `handle` may be NULL. */
bool forwarded_write_make(const struct open_dataset *handle, hid_t id, const struct arguments *arguments,
                          hid_t list, struct failure *failure);

#endif
