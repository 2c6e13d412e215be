/*
 * Ranks that each create a dataset of their own name, which parallel HDF5 forbids and does not notice, get
 * one address for all of them. Deferred writes would then overwrite one another in silence.
 */
#ifndef INTERPOSE_POLICY_SAME_NAME_CHECK_H
#define INTERPOSE_POLICY_SAME_NAME_CHECK_H

#include "interpose/registry/call.h"

/* Collective, after the dataset has been given `name`. False on every rank, with `call` failed, if they
 * differ. */
bool same_name_check(struct call *call, const struct open_dataset *open, const char *name);

#endif
