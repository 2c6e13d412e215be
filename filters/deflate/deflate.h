/* HDF5's deflate filter, a zlib stream: which encoder serves each mode and level, and the decoder. */
#ifndef FILTERS_DEFLATE_DEFLATE_H
#define FILTERS_DEFLATE_DEFLATE_H

#include "filters/codec.h"

extern const struct codec deflate_codec;

/*
 * Lengthens a zlib stream with empty blocks. False, with nothing changed, if it has no plain zlib header or
 * if no such blocks add up to `extra_bytes`: 1 to 4, 8 and 9.
 */
bool deflate_pad(uint8_t *stream, size_t bytes, size_t extra_bytes);

#endif
