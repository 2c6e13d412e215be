#include "filters/shuffle.h"

#include "filters/bytes.h"
#include "support/numbers.h"

/* Elements that are moved together, so that they stay in the first-level cache for all their planes. */
enum { TILE_ELEMENTS = 256 };

/* Moves the elements from `first` to `end`. If that is past the last, it moves the bytes left over too. */
SPECIALISED void move_rest(bool encode, const uint8_t *restrict in, uint8_t *restrict out, size_t bytes,
                           size_t element_bytes, size_t first, size_t end)
{
    const size_t count = bytes / element_bytes;

    for (; first < smaller(end, count); first += TILE_ELEMENTS) {
        const size_t tile_end = smaller(first + TILE_ELEMENTS, smaller(end, count));
        for (size_t plane = 0; plane < element_bytes; plane++) {
#pragma GCC unroll 4
            for (size_t i = first; i < tile_end; i++) {
                size_t in_planes = plane * count + i, in_elements = i * element_bytes + plane;
                out[encode ? in_planes : in_elements] = in[encode ? in_elements : in_planes];
            }
        }
    }
    if (end > count)
        memcpy(out + count * element_bytes, in + count * element_bytes, bytes % element_bytes);
}

void shuffle_encode_portable(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes)
{
    move_rest(true, elements, planes, bytes, element_bytes, 0, SIZE_MAX);
}

void shuffle_decode_portable(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes)
{
    move_rest(false, planes, elements, bytes, element_bytes, 0, SIZE_MAX);
}

enum { LANE_BYTES = 16, MAX_VECTORS = 16 };

/* A vector has one or two lanes. In memory, those of elements lie `gap` bytes apart. */
#if defined WITH_AVX2
#include <immintrin.h>

#define WITH_VECTORS WITH_AVX2
#define HAS_VECTORS cpu_has_avx2()
#define ZIP_LOW _mm256_unpacklo_epi8
#define ZIP_HIGH _mm256_unpackhi_epi8
#define LOAD(from) _mm256_loadu_si256((const void *)(from))
#define STORE(to, vector) _mm256_storeu_si256((void *)(to), vector)
#define LOAD_LANES(from, gap) _mm256_loadu2_m128i((const void *)((from) + (gap)), (const void *)(from))
#define STORE_LANES(to, gap, vector) _mm256_storeu2_m128i((void *)((to) + (gap)), (void *)(to), vector)
typedef __m256i vector;
#elif defined WITH_NEON
#define WITH_VECTORS
#define HAS_VECTORS true
#define ZIP_LOW vzip1q_u8
#define ZIP_HIGH vzip2q_u8
#define LOAD vld1q_u8
#define STORE vst1q_u8
#define LOAD_LANES(from, gap) vld1q_u8(from)
#define STORE_LANES(to, gap, vector) vst1q_u8(to, vector)
typedef uint8x16_t vector;
#endif

#ifdef WITH_VECTORS
/*
 * A perfect riffle of the bytes in each lane of `count` vectors, which rotates the bits of every byte's
 * index left by one. The index is element * count + plane, so four riffles turn 16 elements into planes,
 * and log2(count) more turn them back.
 */
WITH_VECTORS SPECIALISED void riffle(vector *vectors, size_t count, int times)
{
#pragma GCC unroll 4
    for (int pass = 0; pass < times; pass++) {
        vector next[MAX_VECTORS];
#pragma GCC unroll 8
        for (size_t i = 0; i < count / 2; i++) {
            next[2 * i] = ZIP_LOW(vectors[i], vectors[i + count / 2]);
            next[2 * i + 1] = ZIP_HIGH(vectors[i], vectors[i + count / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < count; i++)
            vectors[i] = next[i];
    }
}

/* Moves 16 of the `count` elements at a time in each lane, from `first` to near `end`. Gives where it stops.
 */
WITH_VECTORS SPECIALISED size_t move_lanes(bool encode, const uint8_t *in, uint8_t *out, size_t count,
                                           size_t element_bytes, size_t first, size_t end)
{
    for (; first + sizeof(vector) <= end; first += sizeof(vector)) {
        vector vectors[MAX_VECTORS];
#pragma GCC unroll 16
        for (size_t i = 0; i < element_bytes; i++)
            vectors[i] =
                encode ? LOAD_LANES(in + first * element_bytes + i * LANE_BYTES, LANE_BYTES * element_bytes)
                       : LOAD(in + i * count + first);
        riffle(vectors, element_bytes, __builtin_ctzl(encode ? LANE_BYTES : element_bytes));
#pragma GCC unroll 16
        for (size_t i = 0; i < element_bytes; i++) {
            if (encode)
                STORE(out + i * count + first, vectors[i]);
            else
                STORE_LANES(out + first * element_bytes + i * LANE_BYTES, LANE_BYTES * element_bytes,
                            vectors[i]);
        }
    }
    return first;
}

WITH_VECTORS static size_t move_vectors(bool encode, const uint8_t *in, uint8_t *out, size_t count,
                                        size_t element_bytes, size_t first, size_t end)
{
#define MOVE(bytes)                                               \
    (encode ? move_lanes(true, in, out, count, bytes, first, end) \
            : move_lanes(false, in, out, count, bytes, first, end))
    switch (element_bytes) {
    case 2:
        return MOVE(2);
    case 4:
        return MOVE(4);
    case 8:
        return MOVE(8);
    case 16:
        return MOVE(16);
    default:
        return first;
    }
#undef MOVE
}
#endif

SPECIALISED void move(bool encode, const uint8_t *in, uint8_t *out, size_t bytes, size_t element_bytes,
                      size_t first, size_t end)
{
#ifdef WITH_VECTORS
    const size_t count = bytes / element_bytes;

    if (HAS_VECTORS)
        first = move_vectors(encode, in, out, count, element_bytes, first, smaller(end, count));
#endif
    move_rest(encode, in, out, bytes, element_bytes, first, end);
}

void shuffle_encode(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes)
{
    shuffle_encode_part(elements, planes, bytes, element_bytes, 0, SIZE_MAX);
}

void shuffle_encode_part(const uint8_t *elements, uint8_t *planes, size_t bytes, size_t element_bytes,
                         size_t first, size_t most)
{
    move(true, elements, planes, bytes, element_bytes, first, first + most);
}

void shuffle_decode(const uint8_t *planes, uint8_t *elements, size_t bytes, size_t element_bytes)
{
    move(false, planes, elements, bytes, element_bytes, 0, SIZE_MAX);
}
