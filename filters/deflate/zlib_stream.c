#include "filters/deflate/zlib_stream.h"

#include "support/numbers.h"

#include <limits.h>
#include <stdlib.h>

static void *allocate(void *context, unsigned count, unsigned item_bytes)
{
    (void)context;
    return malloc((size_t)count * item_bytes);
}

static void deallocate(void *context, void *memory)
{
    (void)context;
    free(memory);
}

/* zlib counts in 32 bits, so the largest chunks take several calls. Gives the last call's result. */
static int pump(z_stream *stream, int (*step)(z_stream *, int), int last_flush, struct codec_job *job,
                size_t room_bytes)
{
    int result;

    stream->next_in = (Bytef *)job->in;
    stream->next_out = job->out;
    do {
        size_t left_bytes = job->in_bytes - (size_t)(stream->next_in - job->in);
        stream->avail_in = (uInt)smaller(left_bytes, UINT_MAX);
        stream->avail_out = (uInt)smaller(room_bytes - (size_t)(stream->next_out - job->out), UINT_MAX);
        result = step(stream, left_bytes <= UINT_MAX ? last_flush : Z_NO_FLUSH);
    } while (result == Z_OK);
    job->out_bytes = (size_t)(stream->next_out - job->out);
    return result;
}

bool zlib_stream_encode(struct zlib_streams *streams, struct codec_job *job)
{
    const struct zlib_library *zlib = libraries_zlib();
    z_stream *stream = &streams->encoder;

    if (streams->has_encoder && streams->level == job->parameter) {
        zlib->deflateReset(stream);
    } else {
        if (streams->has_encoder)
            zlib->deflateEnd(stream);
        *stream = (z_stream){.zalloc = allocate, .zfree = deallocate};
        streams->level = job->parameter;
        streams->has_encoder =
            zlib->deflateInit_(stream, (int)job->parameter, ZLIB_VERSION, sizeof *stream) == Z_OK;
        if (!streams->has_encoder)
            return OUT_OF_MEMORY(job->failure, "zlib's encoder");
    }

    /* At level 0 the sizes of zlib's blocks depend on the room, so it gets what HDF5 would give. */
    int result = pump(stream, zlib->deflate, Z_FINISH, job, zlib->compressBound(job->in_bytes));
    return result == Z_STREAM_END || FAILURE(job->failure, "zlib cannot encode the chunk: error %d", result);
}

bool zlib_stream_decode(struct zlib_streams *streams, struct codec_job *job)
{
    const struct zlib_library *zlib = libraries_zlib();
    z_stream *stream = &streams->decoder;

    if (streams->has_decoder) {
        zlib->inflateReset(stream);
    } else {
        *stream = (z_stream){.zalloc = allocate, .zfree = deallocate};
        streams->has_decoder = zlib->inflateInit_(stream, ZLIB_VERSION, sizeof *stream) == Z_OK;
    }

    int result =
        streams->has_decoder ? pump(stream, zlib->inflate, Z_NO_FLUSH, job, job->room_bytes) : Z_MEM_ERROR;
    if (result == Z_MEM_ERROR)
        return OUT_OF_MEMORY(job->failure, "zlib's decoder");
    return result == Z_STREAM_END || FAILURE_AS(job->failure, FAILURE_DAMAGED, "the deflate data is corrupt");
}

void zlib_stream_release(struct zlib_streams *streams)
{
    if (streams->has_encoder)
        libraries_zlib()->deflateEnd(&streams->encoder);
    if (streams->has_decoder)
        libraries_zlib()->inflateEnd(&streams->decoder);
}
