/* Our LZ4 and Zstandard codecs in the shape of HDF5 filter functions, for an HDF5 that has none. */
#ifndef FILTERS_PLUGIN_H
#define FILTERS_PLUGIN_H

#include <stddef.h>

/*
 * Both follow H5Z_func_t: they replace *buffer, which came from malloc(), and give the number of
 * valid bytes in it, or 0 on failure. They load their library on first use, and are thread-safe.
 */
size_t plugin_lz4(unsigned flags, size_t value_count, const unsigned values[], size_t valid_bytes,
                  size_t *buffer_bytes, void **buffer);
#ifdef HAVE_ZSTD
size_t plugin_zstd(unsigned flags, size_t value_count, const unsigned values[], size_t valid_bytes,
                   size_t *buffer_bytes, void **buffer);
#endif

#endif
