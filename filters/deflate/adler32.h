/* The checksum of a zlib stream (RFC 1950). */
#ifndef FILTERS_DEFLATE_ADLER32_H
#define FILTERS_DEFLATE_ADLER32_H

#include "filters/libraries.h"

/* Needs libraries_zlib(). */
static inline uint32_t adler32_of(const uint8_t *data, size_t bytes)
{
    const struct libdeflate_library *libdeflate = libraries_libdeflate();
    return libdeflate ? libdeflate->adler32(1, data, bytes)
                      : (uint32_t)libraries_zlib()->adler32_z(1, data, bytes);
}

/* That of two stretches in a row. The first one's bytes add to the sum once for each of the second's. */
static inline uint32_t adler32_join(uint32_t first, uint32_t second, uint64_t second_bytes)
{
    enum { MODULUS = 65521 };
    const uint64_t carried = (first & 0xffff) + MODULUS - 1;
    const uint64_t sum = (carried + (second & 0xffff)) % MODULUS;
    const uint64_t sum_of_sums =
        ((first >> 16) + (second >> 16) + carried * (second_bytes % MODULUS)) % MODULUS;

    return (uint32_t)(sum_of_sums << 16 | sum);
}

#endif
