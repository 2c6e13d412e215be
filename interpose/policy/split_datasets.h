/*
 * Which open identifiers, in any file, are of split datasets. The record is read at the opening, which has
 * just read the header: a call on one chunk reads none, and may come from one rank alone. All are
 * thread-safe.
 */
#ifndef INTERPOSE_POLICY_SPLIT_DATASETS_H
#define INTERPOSE_POLICY_SPLIT_DATASETS_H

#include "interpose/binding/library.h"
#include "interpose/policy/chunk_shape.h"

/* After any object is opened, or a split dataset is created. False if memory is short. */
bool split_datasets_opened(struct library *library, hid_t id);

/* For any other new dataset, because HDF5 reuses identifiers once it restarts. */
void split_datasets_forget(const struct library *library, hid_t id);

/* True for a split dataset, with the program's chunk in `own` unless that is NULL. Quick, and calls no HDF5.
 */
bool split_datasets_find(const struct library *library, hid_t id, struct chunking *own);

#endif
