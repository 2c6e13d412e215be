#include "filters/deflate/encoder/links.h"

#include "filters/deflate/encoder/vectors.h"

enum { MIN_HASH_BITS = 8, READ_BYTES = LINKS_SPAN + LINKS_MAX_KEY_BYTES };

void links_start(struct links *links, const struct parse *parse, unsigned key_bytes, bool skips_copies)
{
    links->skips_copies = skips_copies;
    links->in = parse->in;
    links->in_bytes = parse->in_bytes;
    links->plane_bytes = parse->plane_bytes;
    links->period = parse->period;
    links->key_bytes = key_bytes;
    links->begin = links->end = SIZE_MAX;
}

/* A short input uses a part of the table, which is quicker to clear. */
static void restart(struct links *links, size_t begin)
{
    const unsigned bits = floor_log2((uint32_t)smaller(links->in_bytes, MIB) | 1 << MIN_HASH_BITS) + 1;

    links->hash_bits = (unsigned)smaller(bits, LINKS_MAX_HASH_BITS - (links->key_bytes > MIN_MATCH));
    links->begin = links->end = begin;
    memset(links->latest, 0, sizeof *links->latest << links->hash_bits);
}

typedef uint32_t word_vector __attribute__((vector_size(32)));

/* The hash of position i comes to hashes[i % 4][i / 4], since that takes no shuffling of bytes. */
SPECIALISED void hash_span(const uint8_t *span, size_t key_bytes, uint32_t hashes[4][LINKS_SPAN / 4])
{
#pragma GCC unroll 8
    for (size_t i = 0; i < 8; i++) {
        const uint8_t *at = span + i / 2 + i % 2 * sizeof(word_vector);
        word_vector hash, more;

        memcpy(&hash, at, sizeof hash);
        if (key_bytes == 3)
            hash &= htole32(0xffffff);
        if (key_bytes > 8) {
            memcpy(&more, at + 4, sizeof more);
            hash = (hash ^ hash >> 15) * HASH_MULTIPLIER + more;
        }
        if (key_bytes > 4) {
            memcpy(&more, at + key_bytes - 4, sizeof more);
            hash = (hash ^ hash >> 15) * HASH_MULTIPLIER + more;
            hash ^= hash >> 15;
        }
        hash *= HASH_MULTIPLIER;
        memcpy(&hashes[i / 2][i % 2 * 8], &hash, sizeof hash);
    }
}

/*
 * An entry less the one that it replaces is their distance, if the lower halves of their hashes agree.
 * Hashes are loaded in groups: where a load may not pass a store to an unknown place, each would wait.
 */
SPECIALISED void link_span(bool wide, struct links *links, const uint8_t *span, size_t position)
{
    enum { GROUP = 8 };
    const unsigned shift = 32 - links->hash_bits;
    uint16_t *distances = &links->distances[position % LINKS_KEPT];
    uint32_t hashes[4][LINKS_SPAN / 4], differences[LINKS_SPAN];

    if (links->key_bytes == 3)
        hash_span(span, 3, hashes);
    else
        hash_span(span, links->key_bytes, hashes);
    for (size_t first = 0; first < LINKS_SPAN; first += GROUP) {
        uint32_t group[GROUP];
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++)
            group[i] = hashes[i % 4][first / 4 + i / 4];
        __asm__ volatile("" ::: "memory");
#pragma GCC unroll 8
        for (size_t i = 0; i < GROUP; i++) {
            const uint32_t entry = (group[i] << 16) + (uint32_t)(position + first + i);
            uint32_t *latest = &links->latest[group[i] >> shift];

            differences[first + i] = entry - *latest;
            *latest = entry;
        }
    }

    uint8_t near[LINKS_SPAN];
    for (size_t i = 0; i < LINKS_SPAN; i++) {
        distances[i] = (uint16_t)differences[i];
        near[i] = differences[i] - 1 < WINDOW_BYTES ? UINT8_MAX : 0;
    }
    links->marks[position % LINKS_KEPT / LINKS_SPAN] = set_bits_64(wide, near);
}

/* Whether all keys of the span at `position` are found again at `distance`. */
SPECIALISED bool repeats(bool wide, const uint8_t *in, size_t position, size_t distance)
{
    const uint8_t *span = in + position, *rest = span + READ_BYTES - VECTOR_BYTES;

    return distance <= position && equal_bits_64(wide, span, span - distance) == UINT64_MAX &&
           equal_bits_16(rest, rest - distance) == UINT16_MAX;
}

/* A distance at which the span can be linked without a hash, or 0. */
SPECIALISED size_t plain_distance(bool wide, const struct links *links, size_t position)
{
    enum { HASHED_EVERY_BYTES = 8 * LINKS_SPAN }; /* in a copy, so that it can be found again */

    if (repeats(wide, links->in, position, links->period))
        return links->period > 1 && repeats(wide, links->in, position, 1) ? 1 : links->period;
    if (links->plane_bytes <= WINDOW_BYTES && repeats(wide, links->in, position, links->plane_bytes))
        return links->plane_bytes;
    if (!links->skips_copies || position == links->begin || position % HASHED_EVERY_BYTES == 0)
        return 0;

    const size_t before = links_distance(links, position - 1);
    return before - 1 < WINDOW_BYTES && repeats(wide, links->in, position, before) ? before : 0;
}

SPECIALISED void link_spans(bool wide, struct links *links, size_t end)
{
    size_t position = links->end;

    for (; position < end; position += LINKS_SPAN) {
        const uint8_t *span = links->in + position;
        uint8_t padded[READ_BYTES];
        size_t distance = 0;

        if (position + READ_BYTES <= links->in_bytes) {
            distance = plain_distance(wide, links, position);
        } else {
            memset(padded, 0, sizeof padded);
            span = memcpy(padded, span, links->in_bytes - position);
        }
        if (distance) {
            uint16_t *distances = &links->distances[position % LINKS_KEPT];
            for (size_t i = 0; i < LINKS_SPAN; i++)
                distances[i] = (uint16_t)distance;
            links->marks[position % LINKS_KEPT / LINKS_SPAN] = UINT64_MAX;
        } else {
            link_span(wide, links, span, position);
        }
    }
    links->end = position;
}

#ifdef WITH_AVX2
WITH_AVX2 static void link_spans_with_avx2(struct links *links, size_t end)
{
    link_spans(true, links, end);
}
#endif

void links_cover(struct links *links, size_t begin, size_t end)
{
    begin -= begin % LINKS_SPAN;
    end = smaller(end, links->in_bytes);
    if (begin < links->begin || begin > links->end || begin + LINKS_KEPT < links->end)
        restart(links, begin);
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        link_spans_with_avx2(links, end);
        return;
    }
#endif
    link_spans(false, links, end);
}
