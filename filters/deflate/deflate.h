/* HDF5's deflate filter, a zlib stream: which encoder serves each mode and level, and the decoder. */
#ifndef FILTERS_DEFLATE_DEFLATE_H
#define FILTERS_DEFLATE_DEFLATE_H

#include "filters/codec.h"

extern const struct codec deflate_codec;

#endif
