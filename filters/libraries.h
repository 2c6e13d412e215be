/*
 * The codec libraries, loaded on first use and never linked. A copy that the program has already loaded
 * is shared. Otherwise ours goes into a link namespace of its own: there the loader cannot mistake it for
 * the copy that the program asks for later, under the same name.
 *
 * Each function gives the library's entry points, or NULL if it is absent or too old. All are thread-safe.
 * A private copy comes with a second C library, so users must make it allocate through ours.
 */
#ifndef FILTERS_LIBRARIES_H
#define FILTERS_LIBRARIES_H

#include <libdeflate.h>
#include <lz4.h>
#include <zlib.h>
#ifdef HAVE_ZSTD
#define ZSTD_STATIC_LINKING_ONLY /* for ZSTD_customMem, which has kept its layout since 1.0 */
#include <zstd.h>
#endif

/* clang-format off */
#define ZLIB_FUNCTIONS(X) \
    X(, compressBound) X(, deflateInit_) X(, deflateReset) X(, deflate) X(, deflateEnd) \
    X(, inflateInit_) X(, inflateReset) X(, inflate) X(, inflateEnd) X(, adler32_z) X(, crc32_z)
#define LIBDEFLATE_FUNCTIONS(X) \
    X(libdeflate_, alloc_decompressor) X(libdeflate_, zlib_decompress) X(libdeflate_, free_decompressor) \
    X(libdeflate_, adler32) X(libdeflate_, crc32) X(libdeflate_, set_memory_allocator)
#define LZ4_FUNCTIONS(X) \
    X(LZ4_, sizeofState) X(LZ4_, compress_fast_extState) X(LZ4_, decompress_safe)
#define ZSTD_FUNCTIONS(X) \
    X(ZSTD_, createCCtx_advanced) X(ZSTD_, compressCCtx) X(ZSTD_, freeCCtx) \
    X(ZSTD_, createDCtx_advanced) X(ZSTD_, decompressDCtx) X(ZSTD_, freeDCtx) \
    X(ZSTD_, getFrameContentSize) X(ZSTD_, isError) X(ZSTD_, getErrorName) X(ZSTD_, getErrorCode)
/* clang-format on */

#define LIBRARIES_FIELD(prefix, name) __typeof__(prefix##name) *(name);

struct zlib_library {
    ZLIB_FUNCTIONS(LIBRARIES_FIELD)
};
const struct zlib_library *libraries_zlib(void);

struct libdeflate_library {
    LIBDEFLATE_FUNCTIONS(LIBRARIES_FIELD)
};
const struct libdeflate_library *libraries_libdeflate(void);

struct lz4_library {
    LZ4_FUNCTIONS(LIBRARIES_FIELD)
};
const struct lz4_library *libraries_lz4(void);

#ifdef HAVE_ZSTD
#include <zstd_errors.h>

struct zstd_library {
    ZSTD_FUNCTIONS(LIBRARIES_FIELD)
};
const struct zstd_library *libraries_zstd(void);
#endif

#endif
