/*
 * Turns tokens into deflate blocks. Parsers deliver them in batches. A batch joins the open block unless
 * a code of its own pays for another header, and each block takes the smallest of deflate's three forms.
 */
#ifndef FILTERS_DEFLATE_ENCODER_BLOCKS_H
#define FILTERS_DEFLATE_ENCODER_BLOCKS_H

#include "filters/deflate/encoder/bits.h"
#include "filters/deflate/encoder/histogram.h"

/* zlib changes its code every 16,383 symbols, so batches follow drifting data at least as closely. */
enum { BATCH_TOKENS = 16000, BLOCK_TOKENS = 4 * BATCH_TOKENS };

struct blocks {
    const uint8_t *in;
    size_t in_bytes;
    size_t plane_bytes, period, deep_distance; /* for the parsers */
    struct bits bits;
    const uint8_t *out, *out_end;
    bool ends_stream; /* with the last of the input */
    bool overflowed;  /* the output is incomplete, for lack of room */

    /* The open block. */
    size_t begin, end;
    size_t token_count;
    size_t estimated_bits; /* 0 until it is needed */
    struct histogram histogram;
    uint16_t tokens[BLOCK_TOKENS + BATCH_TOKENS + TOKENS_OVERRUN];

    uint8_t fixed_lengths[TOKEN_SYMBOLS];
    uint64_t fixed_codes[TOKEN_KINDS], dynamic_codes[TOKEN_KINDS];
};

void blocks_init(struct blocks *blocks);

/* The stream ends with the block that holds the last of the input. */
void blocks_start(struct blocks *blocks, const uint8_t *in, size_t in_bytes, uint8_t *out, size_t room_bytes);

/* After that, for a part of a stream. Matches may reach back before `begin`. */
void blocks_skip_to(struct blocks *blocks, size_t begin, bool ends_stream);

/* Where a parser goes on, up to `end`. The tokens count only when given to blocks_add(). */
struct parse blocks_next_batch(struct blocks *blocks, size_t end);
void blocks_add(struct blocks *blocks, const struct parse *batch);

/* Sends the input up to `end` as it is. */
void blocks_add_stored(struct blocks *blocks, size_t end);

/* Sends a few tokens at once, in a block with the fixed code. Nothing may be open. */
void blocks_add_fixed(struct blocks *blocks, const struct parse *batch);

/* The size of the output so far, as if the open block were written. */
size_t blocks_estimated_bytes(struct blocks *blocks);

/* The end of the output, on a whole byte; or NULL if it did not fit. */
uint8_t *blocks_finish(struct blocks *blocks);

/* The size of `bytes` in stored blocks. */
size_t blocks_stored_bytes(size_t bytes);

#endif
