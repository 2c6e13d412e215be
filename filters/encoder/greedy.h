/* The middle parser: it tries one earlier position for each match, and takes what it finds. */
#ifndef FILTERS_ENCODER_GREEDY_H
#define FILTERS_ENCODER_GREEDY_H

#include "filters/encoder/tokens.h"

enum { GREEDY_HASH_BITS = 14 };

struct greedy {
    size_t max_triple_distance;             /* for the caller to set */
    unsigned shift;                         /* drops the byte of a word that a match need not have */
    uint16_t latest[1 << GREEDY_HASH_BITS]; /* positions, modulo 65,536 */
};

/* Forgets everything, then learns what the window at `position` holds from `begin` on. Matches will have
 * `min_bytes`, 3 or 4. */
void greedy_start(struct greedy *greedy, unsigned min_bytes, const uint8_t *in, size_t begin,
                  size_t position);

void greedy_parse(struct greedy *greedy, struct parse *parse);

#endif
