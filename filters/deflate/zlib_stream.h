/* zlib itself, called as HDF5 calls it, with streams that are kept from chunk to chunk. */
#ifndef FILTERS_DEFLATE_ZLIB_STREAM_H
#define FILTERS_DEFLATE_ZLIB_STREAM_H

#include "filters/codec.h"
#include "filters/libraries.h"

/* Starts zeroed, and must not move. */
struct zlib_streams {
    z_stream encoder, decoder;
    bool has_encoder, has_decoder;
    unsigned level;
};

/* Both need libraries_zlib(). The encoder gives the same bytes as compress2(). */
bool zlib_stream_encode(struct zlib_streams *streams, struct codec_job *job);
bool zlib_stream_decode(struct zlib_streams *streams, struct codec_job *job);

void zlib_stream_release(struct zlib_streams *streams);

#endif
