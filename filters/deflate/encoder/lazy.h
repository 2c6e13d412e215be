/*
 * The thorough parser. Like zlib it follows chains of earlier positions and, from level 4 on, holds a match
 * back when the next position has a better one. There its chains link four equal bytes, not three, so they
 * reach further.
 */
#ifndef FILTERS_DEFLATE_ENCODER_LAZY_H
#define FILTERS_DEFLATE_ENCODER_LAZY_H

#include "filters/deflate/encoder/tokens.h"

enum { LAZY_MAX_HASH_BITS = 15, LAZY_MAX_TRIPLE_BITS = 15 };

struct lazy {
    size_t inserted; /* the positions before this are in the tables, or too far back to matter */
    unsigned hash_shift, triple_shift;
    uint32_t heads[1 << LAZY_MAX_HASH_BITS];     /* the latest position of four bytes, plus an offset */
    uint16_t triples[1 << LAZY_MAX_TRIPLE_BITS]; /* the same for three, modulo 65,536 */
    uint16_t links[WINDOW_BYTES]; /* for each position, the one before in its chain, likewise */
};

/* Forgets everything. Until the next call, parses must go forward through one chunk, but may skip. */
void lazy_start(struct lazy *lazy, size_t in_bytes);

/* Enters what other parsers have passed over, from `begin` to where `parse` is. */
void lazy_learn(struct lazy *lazy, unsigned level, const struct parse *parse, size_t begin);

/* Searches at least as hard as zlib does at `level`, 1 to 9. */
void lazy_parse(struct lazy *lazy, unsigned level, struct parse *parse);

#endif
