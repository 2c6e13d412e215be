/*
 * A quick look at all of a region, to see what the quicker parsers would lose against a search.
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
enum { MIN_REGION_BYTES = 8 * KIB, REGION_BYTES = 256 * KIB };
enum { NOISE_STEP_BYTES = 16 * KIB }; /* as long as zlib's blocks of noise */
enum { TILE_BYTES = 4 * KIB, ANCHOR_HASH_BITS = 12, SAMPLE_HASH_BITS = 8 };

struct findings {
    int32_t varied_bytes; /* differ from the next, which differs from the one after */
    int32_t run_count;

    /* Estimates for tiles that are not patterned. */
    int32_t runs_loss_bytes;
    int32_t short_repeat_bytes; /* what a search gains from repeats that are not long copies */
    int32_t least_out_bytes;
    int32_t repeated_bytes; /* in strings that have come before, runs aside */

    int32_t weight; /* of patterned tiles: about the most bytes that a search could gain there */

    /* The varied bytes in long repeats. */
    int32_t copied_bytes;
};

struct region {
    size_t begin, end;
    bool is_surveyed; /* if not, it is too short: its total is 0, and its tiles are not set */
    struct findings total, tiles[REGION_BYTES / TILE_BYTES];
};

struct survey {
    size_t period;    /* of runs */
    bool far_triples; /* zlib takes matches of three bytes at any distance, as it does up to level 3 */
    uint16_t anchors[1 << ANCHOR_HASH_BITS]; /* positions, modulo 65,536 */
    uint32_t samples[1 << SAMPLE_HASH_BITS]; /* strings of four bytes */
};

static inline bool survey_has_copies(const struct region *region)
{
    return region->total.copied_bytes > region->total.varied_bytes / 32;
}

/* Regions of one chunk follow in order. */
void survey_start(struct survey *survey, size_t period, bool far_triples);

/* Surveys from `begin` to `end`, or an even part of that if it is too long. */
void survey_region(struct survey *survey, const uint8_t *in, size_t in_bytes, size_t begin, size_t end,
                   struct region *region);

/* What is at stake in a region is the size by which parsers may differ there. Gives where `share` of it is
 * past. */
size_t survey_place(const struct region *region, double share);

/* How much of it lies in a stretch. */
double survey_share(const struct region *region, size_t begin, size_t end);

/* Whether a part of the region, long runs aside, is so even that a Huffman code would gain next to nothing.
 */
bool survey_is_noise(const struct region *region, const uint8_t *in, size_t begin, size_t end);

#endif
