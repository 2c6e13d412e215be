/* HDF5's own transfers of the call's dataset, made on the program's behalf. */
#ifndef INTERPOSE_PATHS_BY_HDF5_H
#define INTERPOSE_PATHS_BY_HDF5_H

#include "interpose/paths/path.h"

/* `independently` overrules a collective list. Gives HDF5's status, which the call has too. */
herr_t by_hdf5_read(struct call *call, const struct arguments *arguments, bool independently);

/* The same. If the dataset is rounded, HDF5 is given a rounded copy. */
herr_t by_hdf5_write(struct call *call, const struct arguments *arguments, bool independently,
                     struct failure *failure);

/* As a path's write(): false, with nothing done, unless the dataset is rounded. */
bool by_hdf5_write_if_rounded(struct call *call, const struct arguments *arguments, struct failure *failure);

#endif
