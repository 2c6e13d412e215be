#include "filters/deflate/deflate.h"

#include "filters/bytes.h"
#include "filters/deflate/adler32.h"
#include "filters/deflate/slices.h"
#include "filters/deflate/zlib_stream.h"
#include "filters/libraries.h"
#include "support/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_HASTY_ZLIB_LEVEL = 3, MAX_FAST_LEVEL = 6, MAX_LEVEL = 9, HEADER_BYTES = 2, TRAILER_BYTES = 4 };

struct deflate_state {
    struct zlib_streams zlib;
    struct encoder *encoders[SETTINGS_MAX_THREADS]; /* the first is the calling thread's */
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
                  HEADER_BYTES + encoder_bound(in_bytes) + slices_extra_bytes(in_bytes) + TRAILER_BYTES);
}

static struct deflate_state *own_state(void **state, struct failure *failure)
{
    if (!*state)
        *state = failure_calloc(failure, 1, sizeof(struct deflate_state));
    return *state;
}

/* The second byte tells roughly the level, as zlib's does, and makes the pair a multiple of 31. */
static void write_header(uint8_t *out, unsigned level)
{
    out[0] = 0x78;
    out[1] = level < 2 ? 0x01 : level < 6 ? 0x5e : level == 6 ? 0x9c : 0xda;
}

/*
 * In a short chunk of few values in random order, distant matches cost more than they save. At levels 4 and
 * 5 zlib's search stops short of them and ours does not, which loses up to 1%: too much for the small mode.
 */
static bool suits_zlib_better(const struct codec_job *job)
{
    enum { SAMPLES = 64, FEW_VALUES = 16 };
    bool seen[256] = {false};
    size_t stride = job->in_bytes / SAMPLES, value_count = 0, change_count = 0;

    if (job->deflate_mode != DEFLATE_SMALL || job->parameter < 4 || job->parameter > 5 || stride < 2 ||
        job->in_bytes > 32 * KIB)
        return false;
    for (const uint8_t *at = job->in; at < job->in + SAMPLES * stride; at += stride) {
        value_count += !seen[at[0]];
        seen[at[0]] = true;
        change_count += at[0] != at[1];
    }
    return value_count <= FEW_VALUES && change_count > SAMPLES / 4;
}

/* At zlib's hasty levels, and in tiny chunks, luck in the parse moves the size by more than the small mode
 * may. */
static bool has_no_margin(const struct codec_job *job)
{
    return job->deflate_mode == DEFLATE_SMALL &&
           (job->parameter <= MAX_HASTY_ZLIB_LEVEL || job->in_bytes < 4 * KIB);
}

/* In a short chunk that shrinks this well, a few lucky matches of a hasty zlib are more than 3% of the
 * output. */
static bool may_be_unlucky(const struct codec_job *job)
{
    return job->parameter <= MAX_HASTY_ZLIB_LEVEL && job->in_bytes >= KIB / 2 && job->in_bytes <= 16 * KIB &&
           job->out_bytes < job->in_bytes / 4;
}

static bool encode(void **state, struct codec_job *job)
{
    struct deflate_state *own = own_state(state, job->failure);

    if (!own)
        return false;
    if (job->deflate_mode == DEFLATE_ZLIB || job->parameter == 0 || has_no_margin(job) ||
        suits_zlib_better(job))
        return zlib_stream_encode(&own->zlib, job);

    if (!own->encoders[0] && !(own->encoders[0] = encoder_create()))
        return OUT_OF_MEMORY(job->failure, "the deflate encoder");

    struct codec_job body = *job;
    body.out += HEADER_BYTES;
    body.room_bytes -= HEADER_BYTES + TRAILER_BYTES;
    bool thorough = job->deflate_mode == DEFLATE_SMALL || job->parameter > MAX_FAST_LEVEL;
    uint32_t adler = 0;
    size_t body_bytes = slices_encode(own->encoders, &body, thorough, &adler);

    if (body_bytes == 0 || body_bytes + 8 > encoder_bound(job->in_bytes)) {
        body_bytes = encoder_run(own->encoders[0], &body, thorough);
        adler = adler32_of(job->in, job->in_bytes);
    }
    write_header(job->out, job->parameter);
    store_be32(body.out + body_bytes, adler);
    job->out_bytes = HEADER_BYTES + body_bytes + TRAILER_BYTES;
    return !may_be_unlucky(job) || zlib_stream_encode(&own->zlib, job);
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
    for (size_t i = 0; i < COUNT_OF(own->encoders); i++)
        free(own->encoders[i]);
    if (own->decompressor)
        libraries_libdeflate()->free_decompressor(own->decompressor);
    free(own);
}

const struct codec deflate_codec = {prepare, bound, encode, decode, release};
