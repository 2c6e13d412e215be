/*
 * Parallel HDF5 before 1.10.9 allocates and fills every chunk when a dataset is created or grows. With
 * unfiltered edge chunks it fills them all with the same bytes and size, which leaves garbage in some and
 * overruns others. So such a dataset is made to allocate its chunks as they are written, as in later
 * versions.
 */
#ifndef AGGREGATION_STORE_QUIRKS_INCREMENTAL_H
#define AGGREGATION_STORE_QUIRKS_INCREMENTAL_H

#include "aggregation/store/mpio/mpio_store.h"

/* The store's create(). */
hid_t incremental_create(struct file *file, hid_t creation_list, store_creator *create, const void *context);

#endif
