/*
 * Deflate's bit stream. A code holds its bits at the top of a word and their number at the bottom, so
 * one value serves as both shift count and operand. The numbers leave litter in the low 5 bits.
 */
#ifndef FILTERS_DEFLATE_ENCODER_BITS_H
#define FILTERS_DEFLATE_ENCODER_BITS_H

#include "filters/bytes.h"

#include <stddef.h>

enum {
    BITS_MAX_PUT = 52,      /* 64, less the litter and the 7 that may be waiting */
    BITS_OVERRUN_BYTES = 8, /* the writer touches this many bytes beyond what it has written */
};

struct bits {
    uint8_t *next;
    uint64_t waiting; /* at the top of the word */
    unsigned waiting_count;
};

/* `bit_count` is 1 to 16. */
static inline uint64_t bits_code(uint32_t value, unsigned bit_count)
{
    return (uint64_t)value << (64 - bit_count) | bit_count;
}

/* Two codes as one, without its number of bits. */
static inline uint64_t bits_join(uint64_t first, uint64_t second)
{
    return first >> (second & 63) | second;
}

static inline void bits_put_joined(struct bits *bits, uint64_t codes, unsigned bit_count)
{
    unsigned count = bits->waiting_count + bit_count;

    bits->waiting = bits->waiting >> bit_count | codes;
    store_le64(bits->next, bits->waiting >> (-count & 63));
    bits->next += count / 8;
    bits->waiting_count = count % 8;
}

static inline void bits_put(struct bits *bits, uint64_t code)
{
    bits_put_joined(bits, code, code & 63);
}

static inline void bits_align(struct bits *bits)
{
    if (bits->waiting_count)
        bits_put(bits, bits_code(0, 8 - bits->waiting_count));
}

#endif
