/*
 * HDF5's gzip filter calls zlib's compress2(). We take that one slot of that one library's import table, and
 * answer only within a call on a dataset whose path is the serial one. Every other chunk gets zlib's bytes.
 */
#ifndef INTERPOSE_REGISTRY_COMPRESS2_SLOT_H
#define INTERPOSE_REGISTRY_COMPRESS2_SLOT_H

#include "interpose/binding/library.h"

/* Under the library's lock. An HDF5 that has zlib built in keeps it. */
void compress2_slot_take(const struct library *library);

#endif
