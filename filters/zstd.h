/* HDF5 filter 32015: one Zstandard frame that records its content size. */
#ifndef FILTERS_ZSTD_H
#define FILTERS_ZSTD_H

#include "filters/codec.h"

#ifdef HAVE_ZSTD
extern const struct codec zstd_codec;

/*
 * Decodes a chunk of unknown size into a new job->out, for free(). The buffer grows with what the frame
 * really holds, whatever its header claims.
 */
bool zstd_decode_unsized(void **state, struct codec_job *job);
#endif

#endif
