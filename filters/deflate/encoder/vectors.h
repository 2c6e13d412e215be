/*
 * Comparisons of many bytes at once, in SSE2, NEON or the compiler's portable vectors. `wide` is a constant
 * that asks for AVX2, and that only a function marked WITH_AVX2 may set.
 */
#ifndef FILTERS_DEFLATE_ENCODER_VECTORS_H
#define FILTERS_DEFLATE_ENCODER_VECTORS_H

#include "filters/bytes.h"

#include <stddef.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

enum { VECTOR_BYTES = 16 };

typedef uint8_t byte_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline byte_vector vector_load(const uint8_t *from)
{
    byte_vector vector;
    memcpy(&vector, from, sizeof vector);
    return vector;
}

/* Bit i says whether byte i is set. Each byte is 0 or 255. */
static inline uint32_t vector_bits(byte_vector vector)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8((__m128i)vector);
#elif defined WITH_NEON
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const uint8x16_t bits = vandq_u8(vector, weights);
    return vaddv_u8(vget_low_u8(bits)) | (uint32_t)vaddv_u8(vget_high_u8(bits)) << 8;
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

#ifdef WITH_AVX2
WITH_AVX2 static inline uint32_t equal_bits_with_avx2(const uint8_t *a, const uint8_t *b)
{
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_cmpeq_epi8(_mm256_loadu_si256((const void *)a), _mm256_loadu_si256((const void *)b)));
}
#elif defined WITH_NEON
/* Rounds of adding neighbours gather each eight bits in a byte. This is the first. */
static inline uint8x16_t equal_pairs_with_neon(const uint8_t *a, const uint8_t *b)
{
    const uint8x16_t weights = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};

    return vpaddq_u8(vandq_u8(vceqq_u8(vld1q_u8(a), vld1q_u8(b)), weights),
                     vandq_u8(vceqq_u8(vld1q_u8(a + 16), vld1q_u8(b + 16)), weights));
}

static inline uint64_t gather_with_neon(uint8x16_t low_pairs, uint8x16_t high_pairs)
{
    const uint8x16_t sums = vpaddq_u8(low_pairs, high_pairs);
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
}
#endif

SPECIALISED uint32_t equal_bits_32(bool wide, const uint8_t *a, const uint8_t *b)
{
#if defined WITH_AVX2
    if (wide)
        return equal_bits_with_avx2(a, b);
#elif defined WITH_NEON
    if (!wide)
        return (uint32_t)gather_with_neon(equal_pairs_with_neon(a, b), vdupq_n_u8(0));
#endif
    (void)wide;
    return equal_bits_16(a, b) | equal_bits_16(a + 16, b + 16) << 16;
}

SPECIALISED uint64_t equal_bits_64(bool wide, const uint8_t *a, const uint8_t *b)
{
#ifdef WITH_NEON
    if (!wide)
        return gather_with_neon(equal_pairs_with_neon(a, b), equal_pairs_with_neon(a + 32, b + 32));
#endif
    return equal_bits_32(wide, a, b) | (uint64_t)equal_bits_32(wide, a + 32, b + 32) << 32;
}

/* Bit i says that bytes[i] is not 0. */
SPECIALISED uint64_t set_bits_64(bool wide, const uint8_t *bytes)
{
    static const uint8_t zeros[64];
    return ~equal_bits_64(wide, bytes, zeros);
}

/* How many bytes, up to `limit`, are the same at `a` and at `b`. */
SPECIALISED size_t common_length(bool wide, const uint8_t *a, const uint8_t *b, size_t limit)
{
    size_t length = 0;

    for (; length + 32 <= limit; length += 32) {
        uint32_t different = ~equal_bits_32(wide, a + length, b + length);
        if (different)
            return length + (size_t)__builtin_ctz(different);
    }
    while (length < limit && a[length] == b[length])
        length++;
    return length;
}

#endif
