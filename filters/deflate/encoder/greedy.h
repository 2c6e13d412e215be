/* The middle parser: it tries the latest position with the same four bytes, or three, and takes what it
 * finds. */
#ifndef FILTERS_DEFLATE_ENCODER_GREEDY_H
#define FILTERS_DEFLATE_ENCODER_GREEDY_H

#include "filters/deflate/encoder/tokens.h"

enum { GREEDY_QUAD_BITS = 15, GREEDY_TRIPLE_BITS = 14 };

struct greedy {
    size_t max_triple_distance; /* 0 for no matches of three bytes */
    unsigned unused_bits;       /* of the hashes, since a small chunk uses only part of the tables */

    /* Positions, modulo 65,536. */
    uint16_t quads[1 << GREEDY_QUAD_BITS], triples[1 << GREEDY_TRIPLE_BITS];
};

/* Forgets everything, then learns what the window at the parse's position holds from `begin` on. */
void greedy_start(struct greedy *greedy, size_t max_triple_distance, const struct parse *parse, size_t begin);

void greedy_parse(struct greedy *greedy, struct parse *parse);

#endif
