#include "tools/bench/rivals.h"

#include "tools/bench/job.h"

#include <dlfcn.h>
#include <libdeflate.h>
#include <string.h>
#include <zlib.h>
#ifdef HAVE_ISAL
#include <isa-l/igzip_lib.h>
#endif

/* Gives the bytes of the zlib stream, or 0 if it does not fit. Each keeps its state from call to call. */
typedef size_t encoder(const unsigned char *in, size_t bytes, unsigned char *out, size_t capacity, int level);

#ifdef HAVE_ISAL
/* ISA-L's level 2 is the lowest whose files come near zlib's, and its level 3 is far slower. */
static size_t encode_with_isal(const unsigned char *in, size_t bytes, unsigned char *out, size_t capacity,
                               int level)
{
    static struct isal_zstream stream;
    static uint8_t tables[ISAL_DEF_LVL2_DEFAULT];

    (void)level;
    isal_deflate_stateless_init(&stream);
    stream.level = 2;
    stream.level_buf = tables;
    stream.level_buf_size = sizeof tables;
    stream.gzip_flag = IGZIP_ZLIB;
    stream.end_of_stream = true;
    stream.next_in = (uint8_t *)in;
    stream.avail_in = (uint32_t)bytes;
    stream.next_out = out;
    stream.avail_out = capacity < UINT32_MAX ? (uint32_t)capacity : UINT32_MAX;
    return isal_deflate_stateless(&stream) == COMP_OK ? stream.total_out : 0;
}
#else
#define encode_with_isal NULL
#endif

static size_t encode_with_libdeflate(const unsigned char *in, size_t bytes, unsigned char *out,
                                     size_t capacity, int level)
{
    static struct libdeflate_compressor *compressors[Z_BEST_COMPRESSION + 1];

    if (!compressors[level] && !(compressors[level] = libdeflate_alloc_compressor(level)))
        job_abort("out of memory");
    return libdeflate_zlib_compress(compressors[level], in, bytes, out, capacity);
}

static encoder *const encoders[] = {
    [RIVAL_ISAL] = encode_with_isal, [RIVAL_LIBDEFLATE] = encode_with_libdeflate};
static encoder *selected;
static bool answered;

bool rivals_is_built(enum rival rival)
{
    return rival == RIVAL_NONE || encoders[rival];
}

void rivals_select(enum rival rival)
{
    selected = encoders[rival];
    answered = false;
}

bool rivals_have_answered(void)
{
    return answered;
}

/* HDF5 gives only the room that zlib needs, so zlib takes the rare chunk for which a rival needs more. */
__attribute__((visibility("default"))) int compress2(Bytef *dest, uLongf *destLen, const Bytef *source,
                                                     uLong sourceLen, int level)
{
    static __typeof__(compress2) *zlib;
    const bool rivalled = selected && level >= 0 && level <= Z_BEST_COMPRESSION;
    const size_t bytes = rivalled ? selected(source, sourceLen, dest, *destLen, level) : 0;

    if (bytes > 0) {
        answered = true;
        *destLen = bytes;
        return Z_OK;
    }
    if (!zlib) {
        void *address = dlsym(RTLD_NEXT, "compress2");
        memcpy(&zlib, &address, sizeof zlib);
    }
    return zlib ? zlib(dest, destLen, source, sourceLen, level) : Z_VERSION_ERROR;
}
