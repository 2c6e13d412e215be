/* The CRC-32 of zlib and gzip. */
#ifndef FILTERS_CRC32_H
#define FILTERS_CRC32_H

#include "filters/libraries.h"

#include <stdint.h>

/* Continues `crc`, which starts as 0. libdeflate is several times quicker; every HDF5 with filters brings
 * zlib. */
static inline uint32_t crc32_of(uint32_t crc, const void *data, size_t bytes)
{
    const struct libdeflate_library *libdeflate = libraries_libdeflate();
    const struct zlib_library *zlib = libdeflate ? NULL : libraries_zlib();

    return libdeflate ? libdeflate->crc32(crc, data, bytes)
           : zlib     ? (uint32_t)zlib->crc32_z(crc, data, bytes)
                      : 0;
}

#endif
