/*
 * The first pass of a search: each position gets the distance to the latest one whose first few bytes, its
 * key, have the same hash. No branch depends on the data, and the second pass can look ahead.
 */
#ifndef FILTERS_DEFLATE_ENCODER_LINKS_H
#define FILTERS_DEFLATE_ENCODER_LINKS_H

#include "filters/deflate/encoder/tokens.h"

enum { LINKS_SPAN = 64, LINKS_KEPT = 4 * WINDOW_BYTES, LINKS_MAX_HASH_BITS = 16, LINKS_MAX_KEY_BYTES = 12 };

struct links {
    const uint8_t *in;
    size_t in_bytes;
    unsigned key_bytes;
    size_t period;      /* of the runs that are likely: they are linked without a hash */
    size_t plane_bytes; /* so are copies of the plane before */
    bool skips_copies;  /* and most of any long match, as at zlib's hasty levels */
    unsigned hash_bits;
    size_t begin, end; /* of the positions that are linked */

    /* By position, modulo LINKS_KEPT. A mark says that the link leads to the same key, within the window. */
    uint16_t distances[LINKS_KEPT];
    uint64_t marks[LINKS_KEPT / LINKS_SPAN];

    uint32_t latest[1 << LINKS_MAX_HASH_BITS]; /* a position, plus more of its hash in the upper half */
};

/* Forgets everything. */
void links_start(struct links *links, const struct parse *parse, unsigned key_bytes, bool skips_copies);

/* Links the positions from `begin` to `end`, unless they are. They are far fewer than LINKS_KEPT. */
void links_cover(struct links *links, size_t begin, size_t end);

/* It is modulo 65,536, and so may be 0 or lead to other bytes, but never to before the input. */
static inline size_t links_distance(const struct links *links, size_t position)
{
    return links->distances[position % LINKS_KEPT];
}

/* How far back the links may be followed from a position. */
static inline size_t links_reach(const struct links *links, size_t position)
{
    return smaller(WINDOW_BYTES, position - links->begin);
}

/* Bit i is the mark of `position + i`, up to the end of its span. */
static inline uint64_t links_marks(const struct links *links, size_t position)
{
    return links->marks[position % LINKS_KEPT / LINKS_SPAN] >> position % LINKS_SPAN;
}

/* For a position without a mark: the distance of its first three bytes further along the links, or 0. */
static inline size_t links_behind_collisions(const struct links *links, size_t position)
{
    enum { MOST_COLLISIONS = 3 };
    const uint8_t *at = links->in + position;
    size_t distance = 0;

    for (int i = 0; i <= MOST_COLLISIONS && position + sizeof(uint32_t) <= links->in_bytes; i++) {
        const size_t step = links_distance(links, position - distance);
        if (step - 1 >= links_reach(links, position) - distance)
            break;
        distance += step;
        if ((load_le32(at) ^ load_le32(at - distance)) << 8 == 0)
            return distance;
    }
    return 0;
}

#endif
