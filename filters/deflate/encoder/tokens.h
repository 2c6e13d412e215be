/*
 * Parsed input on its way to a deflate block (RFC 1951). Every symbol and every group of extra bits is
 * one 16-bit token, so that counting and writing are plain table look-ups without a branch.
 */
#ifndef FILTERS_DEFLATE_ENCODER_TOKENS_H
#define FILTERS_DEFLATE_ENCODER_TOKENS_H

#include "filters/bytes.h"
#include "support/numbers.h"

enum { MIN_MATCH = 3, MAX_MATCH = 258, WINDOW_BYTES = 32768 };

/*
 * Up to this level zlib never holds a match back, leaves long matches out of its chains, and takes three
 * bytes from anywhere in the window. At higher ones it takes them only from nearby.
 */
enum { MAX_HASTY_LEVEL = 3, MAX_TRIPLE_DISTANCE = 4096 };

/* Tokens below 256 are literals. */
enum {
    TOKEN_END_OF_BLOCK = 256,
    TOKEN_LENGTHS = 257,
    TOKEN_MAX_MATCH = 285,
    TOKEN_DISTANCES = 288,
    TOKEN_SYMBOLS = 320, /* those below have a Huffman code; above are raw bits under a leading 1 */
    TOKEN_MAX_RAW_BITS = 7,
    TOKEN_KINDS = TOKEN_SYMBOLS + (2 << TOKEN_MAX_RAW_BITS),
};

/* 2^32 over the golden ratio: the top bits of a product with it make a good hash. */
#define HASH_MULTIPLIER 0x9e3779b1U

/* A parser may write this many tokens beyond its limit. */
enum { TOKENS_OVERRUN = 1024 };

/* A parser's place in a chunk and in its tokens. */
struct parse {
    const uint8_t *in;
    size_t in_bytes;
    size_t position;
    size_t end; /* no token starts here or later, but the last match may reach beyond */
    uint16_t *next_token;
    const uint16_t *token_limit;
    size_t plane_bytes; /* at which a plane may copy the one before */
    size_t period;      /* of the runs that are likely: the size of an element, or 1 after a shuffle */

    /*
     * For whole matches deep in a run of one byte. zlib inflates a byte at a time, and at distance 1 each
     * waits for the one before: that takes twice as long as at 4, and five times as long as at 8.
     */
    size_t deep_distance;
};

static inline unsigned floor_log2(uint32_t value)
{
    return 31 ^ (unsigned)__builtin_clz(value);
}

/* The functions that put tokens give the place of the next one. */

/* Copies whole vectors, and so may write 16 more than `count`. `spare_bytes` after those can be read. */
SPECIALISED uint16_t *tokens_put_literals(uint16_t *restrict next, const uint8_t *restrict in, size_t count,
                                          size_t spare_bytes)
{
    size_t done = 0;

    if (__builtin_expect(spare_bytes < 16, 0)) {
        for (; done < count; done++)
            next[done] = in[done];
        return next + count;
    }
    do {
        for (size_t i = 0; i < 16; i++)
            next[done + i] = in[done + i];
        done += 16;
    } while (done < count);
    return next + count;
}

static inline uint16_t *tokens_put_raw(uint16_t *next, unsigned value, unsigned bit_count)
{
    unsigned leading_one = 1U << bit_count;
    *next = (uint16_t)(TOKEN_SYMBOLS + leading_one + (value & (leading_one - 1)));
    return next + (bit_count != 0);
}

SPECIALISED uint16_t *tokens_put_length(uint16_t *next, size_t length)
{
    unsigned excess = (unsigned)length - MIN_MATCH, bit_count = floor_log2(excess | 4) - 2;

    if (length == MAX_MATCH) {
        *next = TOKEN_MAX_MATCH;
        return next + 1;
    }
    *next = (uint16_t)(TOKEN_LENGTHS + 4 * bit_count + (excess >> bit_count));
    return tokens_put_raw(next + 1, excess, bit_count);
}

SPECIALISED uint16_t *tokens_put_match(uint16_t *next, size_t length, size_t distance)
{
    unsigned excess = (unsigned)distance - 1, bit_count = floor_log2(excess | 2) - 1;
    unsigned low_bit_count = bit_count < TOKEN_MAX_RAW_BITS ? bit_count : TOKEN_MAX_RAW_BITS;

    next = tokens_put_length(next, length);
    *next = (uint16_t)(TOKEN_DISTANCES + 2 * bit_count + (excess >> bit_count));
    next = tokens_put_raw(next + 1, excess, low_bit_count);
    return tokens_put_raw(next, excess >> TOKEN_MAX_RAW_BITS, bit_count - low_bit_count);
}

#endif
