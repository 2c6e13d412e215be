/* Length-limited Huffman codes in deflate's canonical form. */
#ifndef FILTERS_DEFLATE_ENCODER_HUFFMAN_H
#define FILTERS_DEFLATE_ENCODER_HUFFMAN_H

#include <stddef.h>
#include <stdint.h>

enum { HUFFMAN_MAX_SYMBOLS = 288, HUFFMAN_MAX_BITS = 15 };

/*
 * Code lengths for symbols that occur `counts` times, below 2^23 in all. The code is complete, as
 * decoders demand: at least two symbols get a length.
 */
void huffman_lengths(const uint32_t *counts, size_t symbol_count, unsigned max_bits, uint8_t *lengths);

/* The code of each symbol, as bits_put() takes it. */
void huffman_codes(const uint8_t *lengths, size_t symbol_count, uint64_t *codes);

#endif
