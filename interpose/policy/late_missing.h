/*
 * h5repack, and many h5py programs, name a dataset's missing value only after they have written it, and by
 * then it has been rounded like any other.
 */
#ifndef INTERPOSE_POLICY_LATE_MISSING_H
#define INTERPOSE_POLICY_LATE_MISSING_H

#include "interpose/registry/call.h"

/*
 * After the dataset's rounding has changed from `before`. In a serial file, what has the rounded form of a
 * new exact value gets that value back. In a shared file there is a warning.
 */
void late_missing_restore(struct call *call, hid_t dataset, const struct rounding *before,
                          const struct rounding *after);

#endif
