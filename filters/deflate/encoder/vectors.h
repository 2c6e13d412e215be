/* Comparisons of 16 bytes at once, in the compiler's portable vectors. */
#ifndef FILTERS_DEFLATE_ENCODER_VECTORS_H
#define FILTERS_DEFLATE_ENCODER_VECTORS_H

#include "filters/bytes.h"

#include <stddef.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { VECTOR_BYTES = 16 };

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline byte_vector vector_load(const uint8_t *from)
{
    byte_vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Bit i is the top bit of byte i. */
static inline uint32_t vector_bits(byte_vector vector)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)vector);
#else
    /* The product gathers the eight top bits in its top byte. */
    const uint64_t tops = 0x8080808080808080U, gather = 0x0002040810204081U;
    const uint8_t *bytes = (const uint8_t *)&vector;
    return (uint32_t)((load_le64(bytes) & tops) * gather >> 56 |
                      (load_le64(bytes + 8) & tops) * gather >> 56 << 8);
#endif
}

/* Bit i says that a[i] equals b[i]. */
static inline uint32_t equal_bits_16(const uint8_t *a, const uint8_t *b)
{
    return vector_bits((byte_vector)(vector_load(a) == vector_load(b)));
}

static inline uint32_t equal_bits_32(const uint8_t *a, const uint8_t *b)
{
    return equal_bits_16(a, b) | equal_bits_16(a + 16, b + 16) << 16;
}

static inline uint64_t equal_bits_64(const uint8_t *a, const uint8_t *b)
{
    return equal_bits_32(a, b) | (uint64_t)equal_bits_32(a + 32, b + 32) << 32;
}

/* Whether the four bytes of a word are equal. */
static inline bool is_run(uint32_t word)
{
    return word == (word << 8 | word >> 24);
}

/* Bit i says that the four bytes at `at + i` are not all equal. Reads 35 bytes. */
static inline uint32_t varied_bits_32(const uint8_t *at)
{
    return ~(equal_bits_32(at, at + 1) & equal_bits_32(at, at + 2) & equal_bits_32(at, at + 3));
}

/* How many bytes, up to `limit`, are the same at `a` and at `b`. */
static inline size_t common_length(const uint8_t *a, const uint8_t *b, size_t limit)
{
    size_t length = 0;

    for (; length + 32 <= limit; length += 32) {
        uint32_t different = ~equal_bits_32(a + length, b + length);
        if (different)
            return length + (size_t)__builtin_ctz(different);
    }
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

#endif
