#include "filters/lz4/lz4.h"

#include "filters/bytes.h"
#include "filters/libraries.h"
#include "filters/lz4/lz4_block.h"
#include "support/numbers.h"

#include <limits.h>
#include <stdlib.h>

enum {
    HEADER_BYTES = 12,
    LENGTH_BYTES = 4,
    MAX_RATIO = 255, /* a byte adds at most this much to the length of a match */
};

/* The filter's default, and near the most that LZ4 takes at once. */
#define MAX_BLOCK_BYTES GIB

static bool prepare(enum deflate_mode mode, const unsigned *values, size_t value_count, unsigned *parameter)
{
    (void)mode;
    *parameter = (unsigned)(value_count && values[0] ? smaller(values[0], MAX_BLOCK_BYTES) : MAX_BLOCK_BYTES);
    return libraries_lz4();
}

static size_t bound(enum deflate_mode mode, unsigned block_bytes, size_t in_bytes)
{
    (void)mode;
    return HEADER_BYTES + in_bytes + divide_up(in_bytes, block_bytes) * LENGTH_BYTES;
}

static bool encode(void **state, struct codec_job *job)
{
    size_t block_bytes = smaller(job->parameter, job->in_bytes);
    uint8_t *out = job->out + HEADER_BYTES;

    if (!*state)
        *state = lz4_block_state_create();
    if (!*state)
        return OUT_OF_MEMORY(job->failure, "the LZ4 encoder");

    store_be64(job->out, job->in_bytes);
    store_be32(job->out + 8, (uint32_t)block_bytes);
    for (size_t done = 0; done < job->in_bytes; done += block_bytes) {
        size_t bytes = smaller(block_bytes, job->in_bytes - done);
        size_t plane_count = bytes == job->in_bytes ? job->plane_count : 1;
        size_t length = lz4_block_encode(*state, job->in + done, bytes, plane_count, out + LENGTH_BYTES);
        if (length == 0) {
            length = bytes;
            memcpy(out + LENGTH_BYTES, job->in + done, bytes);
        }
        store_be32(out, (uint32_t)length);
        out += LENGTH_BYTES + length;
    }
    job->out_bytes = (size_t)(out - job->out);
    return true;
}

bool lz4_raw_bytes(const uint8_t *stored, size_t stored_bytes, size_t *raw_bytes)
{
    if (stored_bytes < HEADER_BYTES || load_be64(stored) / MAX_RATIO > stored_bytes - HEADER_BYTES)
        return false;
    *raw_bytes = load_be64(stored);
    return true;
}

static bool decode_block(const uint8_t *in, size_t length, uint8_t *out, size_t bytes)
{
    if (length == bytes) {
        memcpy(out, in, bytes);
        return true;
    }
    return length <= INT_MAX && bytes <= INT_MAX &&
           libraries_lz4()->decompress_safe((const char *)in, (char *)out, (int)length, (int)bytes) ==
               (int)bytes;
}

static bool decode(void **state, struct codec_job *job)
{
    (void)state;
    if (!lz4_raw_bytes(job->in, job->in_bytes, &job->out_bytes) || job->out_bytes > job->room_bytes)
        return FAILURE_AS(job->failure, FAILURE_DAMAGED, "the LZ4 header does not fit the chunk");

    size_t block_bytes = load_be32(job->in + 8), used = HEADER_BYTES;
    for (size_t done = 0; done < job->out_bytes; done += block_bytes) {
        size_t left = job->in_bytes - used;
        if (left < LENGTH_BYTES || load_be32(job->in + used) > left - LENGTH_BYTES)
            return FAILURE_AS(job->failure, FAILURE_DAMAGED, "the LZ4 data ends early");

        size_t length = load_be32(job->in + used);
        if (!block_bytes || !decode_block(job->in + used + LENGTH_BYTES, length, job->out + done,
                                          smaller(block_bytes, job->out_bytes - done)))
            return FAILURE_AS(job->failure, FAILURE_DAMAGED, "the LZ4 data is corrupt");
        used += LENGTH_BYTES + length;
    }
    return true;
}

const struct codec lz4_codec = {prepare, bound, encode, decode, free};
