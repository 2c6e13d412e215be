/*
 * HDF5 filter 32004. A header gives the raw size in 8 bytes and the block size in 4. Each block is a
 * 4-byte length and an LZ4 block, or the raw bytes if the length equals theirs. All are big-endian.
 */
#ifndef FILTERS_LZ4_LZ4_H
#define FILTERS_LZ4_LZ4_H

#include "filters/codec.h"

extern const struct codec lz4_codec;

/* The raw size in the header. False if there is none, or if so few bytes could not decode to it. */
bool lz4_raw_bytes(const uint8_t *stored, size_t stored_bytes, size_t *raw_bytes);

#endif
