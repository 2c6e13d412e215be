/*
 * A quick look at all of a region, to see what the quicker parsers would lose against the lazy one.
 *
 * One three-byte string in 64, chosen by its content, is an anchor. A string that repeats is an anchor
 * both times or never, so a small table of anchors finds a fair sample of the repeats at any distance.
 * A few very frequent strings could all escape it; samples at regular positions catch those.
 * In a tile of mostly new strings, that sample predicts the loss. A tile of mostly repeats and runs is
 * patterned: only a trial tells there, and the survey says where to make it.
 */
#ifndef FILTERS_DEFLATE_ENCODER_SURVEY_H
#define FILTERS_DEFLATE_ENCODER_SURVEY_H

#include "filters/deflate/encoder/tokens.h"

/* A smaller region has too few anchors. */
enum { MIN_REGION_BYTES = 8 * KIB, REGION_BYTES = 512 * KIB };
enum { NOISE_STEP_BYTES = 16 * KIB }; /* as long as zlib's blocks of noise */
enum { TILE_BYTES = 4 * KIB, ANCHOR_HASH_BITS = 12, SAMPLE_HASH_BITS = 8 };

struct findings {
    int32_t varied_bytes; /* differ from the next, which differs from the one after */
    int32_t run_count;

    /* Estimates for tiles that are not patterned. */
    int32_t runs_loss_bytes, greedy_loss_bytes;
    int32_t triples_gain_bytes; /* what the greedy parser loses besides, if its matches start at four bytes */
    int32_t least_out_bytes;
    int32_t repeated_bytes; /* in strings that have come before, runs aside */

    int32_t weight; /* of patterned tiles: about the most bytes that a search could gain there */

    /* The varied bytes in long repeats: everywhere, and in patterned tiles. */
    int32_t copied_bytes, copied_weight;
};

struct region {
    size_t begin, end;
    struct findings total, tiles[REGION_BYTES / TILE_BYTES];
};

struct survey {
    bool far_triples; /* zlib takes matches of three bytes at any distance, as it does up to level 3 */
    uint16_t anchors[1 << ANCHOR_HASH_BITS]; /* positions, modulo 65,536 */
    uint32_t samples[1 << SAMPLE_HASH_BITS]; /* strings of four bytes */
};

/* Regions of one chunk follow in order. */
void survey_start(struct survey *survey, bool far_triples);

/* Surveys from `begin` to `end`, or an even part of that if it is too long. */
void survey_region(struct survey *survey, const uint8_t *in, size_t in_bytes, size_t begin, size_t end,
                   struct region *region);

struct excerpt {
    size_t begin, end;
    int32_t weight;
};

/* The part of the region that lies `percent` of the way through its weight. The region must have some. */
struct excerpt survey_excerpt(const struct region *region, unsigned percent);

/* The longer of the region's start and end in which a search would make at most `share` of its gains. */
struct excerpt survey_cheapest_end(const struct region *region, double share);

/* Whether a part of the region, long runs aside, is so even that a Huffman code would gain next to nothing.
 */
bool survey_is_noise(const struct region *region, const uint8_t *in, size_t begin, size_t end);

#endif
