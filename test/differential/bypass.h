/* Reaches HDF5 as ctypes and Julia do, by dlsym() on its own handle. No preloaded library sees such a call.
 */
#ifndef DIFFERENTIAL_BYPASS_H
#define DIFFERENTIAL_BYPASS_H

#include "common.h"

extern bool bypass_is_on;

/* REACH(H5Dwrite)(...) goes round h5sluice while the bypass is on. */
#define REACH(function) (bypass_is_on ? (__typeof__(&(function)))bypass_find(#function) : (function))

void *bypass_find(const char *name);

#endif
