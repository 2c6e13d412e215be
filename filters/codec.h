/* What a pipeline needs of each compressor: deflate, LZ4 and Zstandard. */
#ifndef FILTERS_CODEC_H
#define FILTERS_CODEC_H

#include "filters/crew.h"
#include "support/failure.h"
#include "support/settings/settings.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* From this size on, threads can share one chunk. */
#define CODEC_SHARED_BYTES ((size_t)256 << 10)

/* One chunk through one codec, in either direction. The two buffers do not overlap. */
struct codec_job {
    unsigned parameter;
    enum deflate_mode deflate_mode;
    size_t plane_count;   /* the input was shuffled into this many byte planes, or 1 */
    size_t element_bytes; /* a hint, or 0 */
    const uint8_t *in;
    size_t in_bytes;
    uint8_t *out;
    size_t room_bytes; /* to encode, at least the codec's bound */
    size_t out_bytes;  /* the result */
    struct crew crew;
    struct failure *failure;
};

/* `*state` starts as NULL. The codec keeps there what it can reuse, until release(). */
struct codec {
    /* Reads the values that HDF5 stores for the filter and loads libraries. False if it cannot run. */
    bool (*prepare)(enum deflate_mode mode, const unsigned *values, size_t value_count, unsigned *parameter);
    size_t (*bound)(enum deflate_mode mode, unsigned parameter, size_t in_bytes);
    bool (*encode)(void **state, struct codec_job *job);
    bool (*decode)(void **state, struct codec_job *job);
    void (*release)(void *state);
};

#endif
