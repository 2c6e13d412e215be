#include "plugins.h"

#include "common.h"

#include <lz4.h>
#include <zstd.h>

enum { LZ4_HEADER_BYTES = 12, LZ4_LENGTH_BYTES = 4 };

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void put_big_endian(char *to, int bytes, size_t value)
{
    for (; bytes-- > 0; value >>= 8)
        to[bytes] = (char)value;
}

static size_t get_big_endian(const char *from, int bytes)
{
    size_t value = 0;

    for (int i = 0; i < bytes; i++)
        value = value << 8 | (unsigned char)from[i];
    return value;
}

/* Hands `result` to HDF5 in place of the chunk, unless its size is 0, which is a failure. */
static size_t replace(void **chunk, size_t *room, void *result, size_t bytes)
{
    H5free_memory(bytes ? *chunk : result);
    if (bytes) {
        *chunk = result;
        *room = bytes;
    }
    return bytes;
}

static size_t lz4_encode(size_t block_bytes, size_t raw_bytes, size_t *room, void **chunk)
{
    size_t blocks = (raw_bytes + block_bytes - 1) / block_bytes, used = LZ4_HEADER_BYTES;
    char *out = H5allocate_memory(used + blocks * LZ4_LENGTH_BYTES + raw_bytes, false);

    put_big_endian(out, 8, raw_bytes);
    put_big_endian(out + 8, 4, block_bytes);
    for (size_t done = 0; done < raw_bytes; done += block_bytes) {
        const char *block = (char *)*chunk + done;
        char *payload = out + used + LZ4_LENGTH_BYTES;
        int bytes = (int)least(block_bytes, raw_bytes - done);
        int length = LZ4_compress_default(block, payload, bytes, bytes - 1);

        if (length == 0)
            memcpy(payload, block, length = bytes);
        put_big_endian(out + used, LZ4_LENGTH_BYTES, length);
        used += LZ4_LENGTH_BYTES + length;
    }
    return replace(chunk, room, out, used);
}

static size_t lz4_decode(size_t stored_bytes, size_t *room, void **chunk)
{
    const char *in = *chunk;
    size_t raw_bytes = get_big_endian(in, 8), block_bytes = get_big_endian(in + 8, 4),
           used = LZ4_HEADER_BYTES;
    char *out = H5allocate_memory(raw_bytes, false);
    bool sound = out && block_bytes > 0;

    for (size_t done = 0; sound && done < raw_bytes; done += block_bytes) {
        int bytes = (int)least(block_bytes, raw_bytes - done);
        int length = (int)get_big_endian(in + used, LZ4_LENGTH_BYTES);
        const char *payload = in + used + LZ4_LENGTH_BYTES;

        used += LZ4_LENGTH_BYTES + (unsigned)length;
        if (used > stored_bytes)
            sound = false;
        else if (length == bytes)
            memcpy(out + done, payload, bytes);
        else
            sound = LZ4_decompress_safe(payload, out + done, length, bytes) == bytes;
    }
    /* Under COMPRESS, zeros pad an overwritten chunk to its old size. */
    while (sound && used < stored_bytes)
        sound = in[used++] == 0;
    return replace(chunk, room, out, sound ? raw_bytes : 0);
}

static size_t lz4(unsigned flags, size_t count, const unsigned *parameters, size_t bytes, size_t *room,
                  void **chunk)
{
    if (flags & H5Z_FLAG_REVERSE)
        return lz4_decode(bytes, room, chunk);
    return lz4_encode(count > 0 && parameters[0] ? least(parameters[0], bytes) : bytes, bytes, room, chunk);
}

static size_t zstd(unsigned flags, size_t count, const unsigned *parameters, size_t bytes, size_t *room,
                   void **chunk)
{
    bool reverse = flags & H5Z_FLAG_REVERSE;
    size_t limit = reverse ? ZSTD_getFrameContentSize(*chunk, bytes) : ZSTD_compressBound(bytes);
    void *out = H5allocate_memory(limit, false);

    if (!out)
        return 0;
    size_t result = reverse ? ZSTD_decompress(out, limit, *chunk, bytes)
                            : ZSTD_compress(out, limit, *chunk, bytes, count > 0 ? (int)parameters[0] : 3);
    return replace(chunk, room, out, ZSTD_isError(result) ? 0 : result);
}

void plugins_register(void)
{
    MUST(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, FILTER_LZ4, 1, 1, "lz4", NULL, NULL, lz4}));
    MUST(H5Zregister(&(H5Z_class2_t){H5Z_CLASS_T_VERS, FILTER_ZSTD, 1, 1, "zstd", NULL, NULL, zstd}));
}
