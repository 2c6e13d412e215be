/* The codes of a deflate block with dynamic Huffman codes, and the header that describes them. */
#ifndef FILTERS_DEFLATE_ENCODER_HEADER_H
#define FILTERS_DEFLATE_ENCODER_HEADER_H

#include "filters/deflate/encoder/bits.h"
#include "filters/deflate/encoder/histogram.h"

enum { HEADER_SYMBOLS = 19 };

struct header {
    uint8_t lengths[TOKEN_SYMBOLS];
    size_t bit_count; /* of the header, after the three bits that start every block */

    unsigned literal_count, distance_count, own_length_count;
    uint8_t own_lengths[HEADER_SYMBOLS]; /* of the code in which the header gives the lengths */
    size_t item_count;
    struct header_item {
        uint8_t symbol, extra;
    } items[TOKEN_SYMBOLS];
};

void header_plan(struct header *header, const struct histogram *histogram);
void header_write(const struct header *header, struct bits *bits);

#endif
