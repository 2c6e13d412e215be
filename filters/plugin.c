#include "filters/plugin.h"

#include "filters/lz4/lz4.h"
#include "filters/zstd.h"
#include "support/numbers.h"

#include <stdlib.h>

/* H5Z_FLAG_REVERSE */
enum { FLAG_DECODE = 0x100 };

/* Decodes into a new job->out, for free(). */
typedef bool unsized_decoder(void **state, struct codec_job *job);

static bool allocate_output(struct codec_job *job)
{
    job->out = malloc(larger(job->room_bytes, 1));
    return job->out;
}

static size_t run(const struct codec *codec, unsized_decoder *decode, unsigned flags, size_t value_count,
                  const unsigned values[], size_t valid_bytes, size_t *buffer_bytes, void **buffer)
{
    struct failure failure = {0};
    struct codec_job job = {.plane_count = 1, .in = *buffer, .in_bytes = valid_bytes, .failure = &failure};
    void *state = NULL;
    bool done;

    if (!codec->prepare(job.deflate_mode, values, value_count, &job.parameter))
        return 0;
    if (flags & FLAG_DECODE) {
        done = decode(&state, &job);
    } else {
        job.room_bytes = codec->bound(job.deflate_mode, job.parameter, valid_bytes);
        done = allocate_output(&job) && codec->encode(&state, &job);
    }
    if (state)
        codec->release(state);
    if (!done || job.out_bytes == 0) {
        free(job.out);
        return 0;
    }
    free(*buffer);
    *buffer = job.out;
    *buffer_bytes = job.room_bytes;
    return job.out_bytes;
}

static bool decode_lz4(void **state, struct codec_job *job)
{
    return lz4_raw_bytes(job->in, job->in_bytes, &job->room_bytes) && allocate_output(job) &&
           lz4_codec.decode(state, job);
}

size_t plugin_lz4(unsigned flags, size_t value_count, const unsigned values[], size_t valid_bytes,
                  size_t *buffer_bytes, void **buffer)
{
    return run(&lz4_codec, decode_lz4, flags, value_count, values, valid_bytes, buffer_bytes, buffer);
}

#ifdef HAVE_ZSTD
size_t plugin_zstd(unsigned flags, size_t value_count, const unsigned values[], size_t valid_bytes,
                   size_t *buffer_bytes, void **buffer)
{
    return run(&zstd_codec, zstd_decode_unsized, flags, value_count, values, valid_bytes, buffer_bytes,
               buffer);
}
#endif
