/* The calls that read a dataset, from their identifier to its path. They give what those of write.h give. */
#ifndef INTERPOSE_POLICY_READ_H
#define INTERPOSE_POLICY_READ_H

#include "interpose/policy/write.h"

bool read_dataset_of(struct call *call, hid_t id, struct arguments arguments);
bool read_datasets(struct call *call, const struct many_transfers *many);

/* H5Dread_chunk. `capacity` is NULL in the forms that have none. */
bool read_chunk(struct call *call, hid_t id, const uint64_t *corner, uint32_t *mask, void *out,
                size_t *capacity);

/* After HDF5 has made that call. */
void read_chunk_correct_mask(struct call *call, const uint64_t *corner, uint32_t *mask);

#endif
