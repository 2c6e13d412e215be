#include "filters/zstd.h"

#ifdef HAVE_ZSTD
#include "filters/libraries.h"
#include "support/numbers.h"

#include <stdlib.h>

enum {
    DEFAULT_LEVEL = 3,
    GROWTH = 8, /* most chunks shrink by less, and so are decoded at the first try */
};

/* HDF5's largest chunk, and what earlier filters may have added to it. */
#define MAX_CONTENT_BYTES (5 * (uint64_t)GIB)

struct zstd_state {
    ZSTD_CCtx *encoder;
    ZSTD_DCtx *decoder;
};

static void *allocate(void *context, size_t bytes)
{
    (void)context;
    return malloc(bytes);
}

static void deallocate(void *context, void *memory)
{
    (void)context;
    free(memory);
}

static const ZSTD_customMem our_memory = {allocate, deallocate, NULL};

static bool prepare(enum deflate_mode mode, const unsigned *values, size_t value_count, unsigned *parameter)
{
    (void)mode;
    *parameter = value_count ? values[0] : DEFAULT_LEVEL;
    return libraries_zstd();
}

static size_t bound(enum deflate_mode mode, unsigned level, size_t in_bytes)
{
    (void)mode;
    (void)level;
    return ZSTD_COMPRESSBOUND(in_bytes);
}

static struct zstd_state *own_state(void **state)
{
    if (!*state)
        *state = calloc(1, sizeof(struct zstd_state));
    return *state;
}

static bool finish(struct codec_job *job, size_t result, const char *action)
{
    const struct zstd_library *zstd = libraries_zstd();

    if (zstd->isError(result))
        return FAILURE(job->failure, "Zstandard cannot %s the chunk: %s", action, zstd->getErrorName(result));
    job->out_bytes = result;
    return true;
}

static bool encode(void **state, struct codec_job *job)
{
    const struct zstd_library *zstd = libraries_zstd();
    struct zstd_state *own = own_state(state);

    if (own && !own->encoder)
        own->encoder = zstd->createCCtx_advanced(our_memory);
    if (!own || !own->encoder)
        return OUT_OF_MEMORY(job->failure, "the Zstandard encoder");

    /* HDF5 stores the negative levels as unsigned numbers. */
    size_t result = zstd->compressCCtx(own->encoder, job->out, job->room_bytes, job->in, job->in_bytes,
                                       (int)job->parameter);
    if (zstd->isError(result)) {
        /* A context whose workspace could not be allocated is not fit for reuse. */
        zstd->freeCCtx(own->encoder);
        own->encoder = NULL;
    }
    return finish(job, result, "encode");
}

static ZSTD_DCtx *decoder_of(void **state, struct failure *failure)
{
    struct zstd_state *own = own_state(state);

    if (own && !own->decoder)
        own->decoder = libraries_zstd()->createDCtx_advanced(our_memory);
    if (own && own->decoder)
        return own->decoder;
    failure_record_no_memory(failure, "the Zstandard decoder");
    return NULL;
}

static size_t decompress(ZSTD_DCtx *decoder, const struct codec_job *job)
{
    return libraries_zstd()->decompressDCtx(decoder, job->out, job->room_bytes, job->in, job->in_bytes);
}

static bool decode(void **state, struct codec_job *job)
{
    ZSTD_DCtx *decoder = decoder_of(state, job->failure);
    return decoder && finish(job, decompress(decoder, job), "decode");
}

bool zstd_decode_unsized(void **state, struct codec_job *job)
{
    const struct zstd_library *zstd = libraries_zstd();
    ZSTD_DCtx *decoder = decoder_of(state, job->failure);
    uint64_t claimed_bytes = smaller(zstd->getFrameContentSize(job->in, job->in_bytes), MAX_CONTENT_BYTES);
    size_t result;

    if (!decoder)
        return false;
    job->out = NULL;
    job->room_bytes = larger(job->in_bytes, ZSTD_BLOCKSIZE_MAX);
    do {
        free(job->out);
        job->room_bytes = smaller(job->room_bytes * GROWTH, claimed_bytes);
        job->out = malloc(larger(job->room_bytes, 1));
        if (!job->out)
            return OUT_OF_MEMORY(job->failure, "a chunk of %zu bytes", job->room_bytes);
        result = decompress(decoder, job);
    } while (zstd->getErrorCode(result) == ZSTD_error_dstSize_tooSmall && job->room_bytes < claimed_bytes);
    return finish(job, result, "decode");
}

static void release(void *state)
{
    struct zstd_state *own = state;

    libraries_zstd()->freeCCtx(own->encoder);
    libraries_zstd()->freeDCtx(own->decoder);
    free(own);
}

const struct codec zstd_codec = {prepare, bound, encode, decode, release};
#endif
