#include "filters/deflate.h"

#include "filters/libraries.h"
#include "filters/zlib_stream.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { MAX_LEVEL = 9 };

struct deflate_state {
    struct zlib_streams zlib;
    struct libdeflate_compressor *compressor;
    unsigned compressor_level;
    struct libdeflate_decompressor *decompressor;
};

static bool prepare(enum deflate_mode mode, const unsigned *values, size_t value_count, unsigned *level)
{
    (void)mode;
    if (value_count != 1 || values[0] > MAX_LEVEL)
        return false;
    *level = values[0];
    return libraries_zlib();
}

static size_t bound(enum deflate_mode mode, unsigned level, size_t in_bytes)
{
    (void)mode;
    (void)level;
    return larger(libraries_zlib()->compressBound(in_bytes), in_bytes + in_bytes / 512 + 64);
}

static struct deflate_state *own_state(void **state, struct failure *failure)
{
    if (!*state)
        *state = failure_calloc(failure, 1, sizeof(struct deflate_state));
    return *state;
}

static bool encode_with_libdeflate(struct deflate_state *own, struct codec_job *job)
{
    const struct libdeflate_library *libdeflate = libraries_libdeflate();

    if (!own->compressor || own->compressor_level != job->parameter) {
        libdeflate->free_compressor(own->compressor);
        own->compressor_level = job->parameter;
        own->compressor = libdeflate->alloc_compressor((int)job->parameter);
        if (!own->compressor)
            return FAILURE(job->failure, "out of memory for libdeflate's encoder");
    }
    job->out_bytes =
        libdeflate->zlib_compress(own->compressor, job->in, job->in_bytes, job->out, job->room_bytes);
    return job->out_bytes || zlib_stream_encode(&own->zlib, job);
}

static bool encode(void **state, struct codec_job *job)
{
    struct deflate_state *own = own_state(state, job->failure);

    if (!own)
        return false;
    if (job->deflate_mode == DEFLATE_ZLIB || job->parameter == 0 || !libraries_libdeflate())
        return zlib_stream_encode(&own->zlib, job);
    return encode_with_libdeflate(own, job);
}

static bool decode(void **state, struct codec_job *job)
{
    const struct libdeflate_library *libdeflate = libraries_libdeflate();
    struct deflate_state *own = own_state(state, job->failure);

    if (!own)
        return false;
    if (!libdeflate)
        return zlib_stream_decode(&own->zlib, job);

    if (!own->decompressor)
        own->decompressor = libdeflate->alloc_decompressor();
    if (!own->decompressor)
        return FAILURE(job->failure, "out of memory for libdeflate's decoder");
    return libdeflate->zlib_decompress(own->decompressor, job->in, job->in_bytes, job->out, job->room_bytes,
                                       &job->out_bytes) == LIBDEFLATE_SUCCESS ||
           FAILURE(job->failure, "the deflate data is corrupt");
}

static void release(void *state)
{
    struct deflate_state *own = state;

    zlib_stream_release(&own->zlib);
    if (own->compressor)
        libraries_libdeflate()->free_compressor(own->compressor);
    if (own->decompressor)
        libraries_libdeflate()->free_decompressor(own->decompressor);
    free(own);
}

const struct codec deflate_codec = {prepare, bound, encode, decode, release};
