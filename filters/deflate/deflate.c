#include "filters/deflate/deflate.h"

#include "filters/bytes.h"
#include "filters/deflate/slices.h"
#include "filters/deflate/zlib_stream.h"
#include "filters/fletcher32.h"
#include "filters/libraries.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LEVEL = 9, HEADER_BYTES = 2, TRAILER_BYTES = 4 };

struct deflate_state {
    struct zlib_streams zlib;
    struct slicer slicer;
    struct libdeflate_decompressor *decompressor;
};

static bool prepare(enum deflate_mode mode, const unsigned *values, size_t value_count, unsigned *level)
{
    (void)mode;
    if (value_count != 1 || values[0] > MAX_LEVEL)
        return false;
    *level = values[0];
    libraries_libdeflate(); /* now, so that no worker thread has to load it */
    return libraries_zlib();
}

static size_t bound(enum deflate_mode mode, unsigned level, size_t in_bytes)
{
    (void)mode;
    (void)level;
    return larger(libraries_zlib()->compressBound(in_bytes),
                  HEADER_BYTES + slices_bound(in_bytes) + TRAILER_BYTES);
}

static struct deflate_state *own_state(void **state, struct failure *failure)
{
    if (!*state)
        *state = failure_calloc(failure, 1, sizeof(struct deflate_state));
    return *state;
}

/* RFC 1950: a window of 32 KiB, and "the fastest algorithm". */
static const uint8_t header[HEADER_BYTES] = {0x78, 0x01};

/*
 * Two good parsers differ by a per cent or two by luck alone. From level 4 on, long planes, each with codes
 * and a parser of its own, put our encoder far enough ahead of zlib for the small mode.
 */
static bool is_for_zlib(const struct codec_job *job)
{
    const bool has_long_planes = job->plane_count > 1 && job->in_bytes / job->plane_count >= 128 * KIB;

    return job->deflate_mode == DEFLATE_ZLIB || job->parameter == 0 ||
           (job->deflate_mode == DEFLATE_SMALL && (!has_long_planes || job->parameter < 4));
}

/* HDF5 packs small chunks into blocks of this size, so a few bytes more can leave half of one empty. */
enum { HDF5_BLOCK_BYTES = 2048 };

/* Whether one chunk more would fit such a block if the result were within the bound's 3% smaller. */
static bool just_misses_a_block(const struct codec_job *job)
{
    const size_t count = HDF5_BLOCK_BYTES / (job->out_bytes + FLETCHER32_BYTES);

    return job->in_bytes <= 16 * KIB && count >= 1 && count < 4 &&
           (count + 1) * (job->out_bytes - job->out_bytes / 24) <= HDF5_BLOCK_BYTES;
}

/* For a result that is shorter than a block. */
static bool keep_zlibs_if_shorter(struct deflate_state *own, struct codec_job *job)
{
    uint8_t ours[HDF5_BLOCK_BYTES];
    const size_t our_bytes = job->out_bytes;

    memcpy(ours, job->out, our_bytes);
    if (!zlib_stream_encode(&own->zlib, job))
        return false;
    if (our_bytes < job->out_bytes) {
        memcpy(job->out, ours, our_bytes);
        job->out_bytes = our_bytes;
    }
    return true;
}

static bool encode(void **state, struct codec_job *job)
{
    struct deflate_state *own = own_state(state, job->failure);

    if (!own)
        return false;
    if (is_for_zlib(job))
        return zlib_stream_encode(&own->zlib, job);

    struct codec_job body = *job;
    uint32_t adler;

    body.out += HEADER_BYTES;
    if (!slices_encode(&own->slicer, &body, &adler))
        return false;
    memcpy(job->out, header, sizeof header);
    store_be32(body.out + body.out_bytes, adler);
    job->out_bytes = HEADER_BYTES + body.out_bytes + TRAILER_BYTES;
    return !just_misses_a_block(job) || keep_zlibs_if_shorter(own, job);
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
        return OUT_OF_MEMORY(job->failure, "libdeflate's decoder");
    return libdeflate->zlib_decompress(own->decompressor, job->in, job->in_bytes, job->out, job->room_bytes,
                                       &job->out_bytes) == LIBDEFLATE_SUCCESS ||
           FAILURE_AS(job->failure, FAILURE_DAMAGED, "the deflate data is corrupt");
}

bool deflate_pad(uint8_t *stream, size_t bytes, size_t extra_bytes)
{
    enum { SHORTEST = 5, LONGEST = 7, METHOD_BITS = 0x0f, HAS_DICTIONARY = 0x20 };

    /* An empty stored block, which ends on a byte, after none, one or two empty blocks of fixed codes. */
    static const uint8_t fillers[][LONGEST] = {{0x00, 0x00, 0x00, 0xff, 0xff},
                                               {0x02, 0x00, 0x00, 0x00, 0xff, 0xff},
                                               {0x02, 0x08, 0x00, 0x00, 0x00, 0xff, 0xff}};
    const size_t count = extra_bytes / SHORTEST;
    size_t odd_bytes = extra_bytes % SHORTEST;

    if (bytes < HEADER_BYTES + TRAILER_BYTES || (stream[0] & METHOD_BITS) != Z_DEFLATED ||
        stream[1] & HAS_DICTIONARY || extra_bytes > count * LONGEST)
        return false;

    uint8_t *out = stream + HEADER_BYTES;
    memmove(out + extra_bytes, out, bytes - HEADER_BYTES);
    for (size_t i = 0; i < count; i++) {
        const size_t kind = smaller(odd_bytes, LONGEST - SHORTEST);
        memcpy(out, fillers[kind], SHORTEST + kind);
        out += SHORTEST + kind;
        odd_bytes -= kind;
    }
    return true;
}

static void release(void *state)
{
    struct deflate_state *own = state;

    zlib_stream_release(&own->zlib);
    slices_release(&own->slicer);
    if (own->decompressor)
        libraries_libdeflate()->free_decompressor(own->decompressor);
    free(own);
}

const struct codec deflate_codec = {prepare, bound, encode, decode, release};
