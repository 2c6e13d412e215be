#include "filters/shuffle.h"

#include "filters/bytes.h"
#include "support/numbers.h"

/* Elements that are moved together, so that they stay in the first-level cache for all their planes. */
enum { TILE_ELEMENTS = 256 };

/* Moves the elements from `first` on, and the bytes left over. */
SPECIALISED void move_rest(bool encode, const uint8_t *restrict in, uint8_t *restrict out, size_t bytes,
                           size_t element_bytes, size_t first)
{
    size_t count = bytes / element_bytes;

    for (; first < count; first += TILE_ELEMENTS) {
        size_t end = smaller(first + TILE_ELEMENTS, count);
        for (size_t plane = 0; plane < element_bytes; plane++) {
#pragma GCC unroll 4
            for (size_t i = first; i < end; i++) {
                size_t in_planes = plane * count + i, in_elements = i * element_bytes + plane;
                out[encode ? in_planes : in_elements] = in[encode ? in_elements : in_planes];
            }
        }
    }
    memcpy(out + count * element_bytes, in + count * element_bytes, bytes % element_bytes);
}

void shuffle_encode_portable(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes)
{
    move_rest(true, elements, planes, bytes, element_bytes, 0);
}

void shuffle_decode_portable(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes)
{
    move_rest(false, planes, elements, bytes, element_bytes, 0);
}

#ifdef WITH_AVX2
#include <immintrin.h>

enum { LANE_BYTES = 16, VECTOR_BYTES = 32, MAX_VECTORS = 16 };

/*
 * A perfect riffle of the bytes in each lane of `count` vectors, which rotates the bits of every byte's
 * index left by one. The index is element * count + plane, so four riffles turn 16 elements into planes,
 * and log2(count) more turn them back.
 */
WITH_AVX2 SPECIALISED void riffle(__m256i *vectors, size_t count, int times)
{
#pragma GCC unroll 4
    for (int pass = 0; pass < times; pass++) {
        __m256i next[MAX_VECTORS];
#pragma GCC unroll 8
        for (size_t i = 0; i < count / 2; i++) {
            next[2 * i] = _mm256_unpacklo_epi8(vectors[i], vectors[i + count / 2]);
            next[2 * i + 1] = _mm256_unpackhi_epi8(vectors[i], vectors[i + count / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < count; i++)
            vectors[i] = next[i];
    }
}

/* Moves 32 elements at a time, the first 16 in the low lanes. Gives the number moved. */
WITH_AVX2 SPECIALISED size_t move_vectors(bool encode, const uint8_t *in, uint8_t *out, size_t count,
                                          size_t element_bytes)
{
    size_t first = 0;

    for (; first + VECTOR_BYTES <= count; first += VECTOR_BYTES) {
        size_t low = first * element_bytes, high = low + LANE_BYTES * element_bytes;
        __m256i vectors[MAX_VECTORS];
#pragma GCC unroll 16
        for (size_t i = 0; i < element_bytes; i++)
            vectors[i] = encode ? _mm256_loadu2_m128i((const void *)(in + high + i * LANE_BYTES),
                                                      (const void *)(in + low + i * LANE_BYTES))
                                : _mm256_loadu_si256((const void *)(in + i * count + first));
        riffle(vectors, element_bytes, __builtin_ctzl(encode ? LANE_BYTES : element_bytes));
#pragma GCC unroll 16
        for (size_t i = 0; i < element_bytes; i++) {
            if (encode)
                _mm256_storeu_si256((void *)(out + i * count + first), vectors[i]);
            else
                _mm256_storeu2_m128i((void *)(out + high + i * LANE_BYTES),
                                     (void *)(out + low + i * LANE_BYTES), vectors[i]);
        }
    }
    return first;
}

WITH_AVX2 static size_t move_with_avx2(bool encode, const uint8_t *in, uint8_t *out, size_t count,
                                       size_t element_bytes)
{
    switch (element_bytes) {
    case 2:
        return encode ? move_vectors(true, in, out, count, 2) : move_vectors(false, in, out, count, 2);
    case 4:
        return encode ? move_vectors(true, in, out, count, 4) : move_vectors(false, in, out, count, 4);
    case 8:
        return encode ? move_vectors(true, in, out, count, 8) : move_vectors(false, in, out, count, 8);
    case 16:
        return encode ? move_vectors(true, in, out, count, 16) : move_vectors(false, in, out, count, 16);
    default:
        return 0;
    }
}
#endif

SPECIALISED void move(bool encode, const uint8_t *in, uint8_t *out, size_t bytes, size_t element_bytes)
{
    size_t moved = 0;
#ifdef WITH_AVX2
    if (cpu_has_avx2())
        moved = move_with_avx2(encode, in, out, bytes / element_bytes, element_bytes);
#endif
    move_rest(encode, in, out, bytes, element_bytes, moved);
}

void shuffle_encode(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes)
{
    move(true, elements, planes, bytes, element_bytes);
}

void shuffle_decode(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes)
{
    move(false, planes, elements, bytes, element_bytes);
}
