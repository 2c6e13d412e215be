/* What HDF5 changes without us must not be read from our cache. Both are for after its call. */
#ifndef INTERPOSE_POLICY_STALE_READS_H
#define INTERPOSE_POLICY_STALE_READS_H

#include "interpose/binding/library.h"

/* The dataset has been refreshed. Gives `status`, and keeps HDF5's error stack. */
herr_t stale_reads_forget(const struct library *library, hid_t id, herr_t status);

/* The same after a write or a resize. Only in a serial file does HDF5 make those for a routed dataset. */
herr_t stale_reads_forget_serial(const struct library *library, hid_t id, herr_t status);

#endif
