/* How often each symbol occurs in some tokens, and what they would cost in a deflate block. */
#ifndef FILTERS_DEFLATE_ENCODER_HISTOGRAM_H
#define FILTERS_DEFLATE_ENCODER_HISTOGRAM_H

#include "filters/deflate/encoder/tokens.h"

struct histogram {
    uint32_t counts[TOKEN_SYMBOLS];
};

/* For fewer than 65,536 tokens. */
void histogram_count(struct histogram *histogram, const uint16_t *tokens, size_t token_count);

void histogram_add(struct histogram *sum, const struct histogram *a, const struct histogram *b);

/* Those of the best code, for both alphabets. */
void histogram_code_lengths(const struct histogram *histogram, uint8_t *lengths);

/* The bits of all symbols under a code with these lengths. */
size_t histogram_coded_bits(const struct histogram *histogram, const uint8_t *lengths);

/* The raw bits that follow lengths and distances. */
size_t histogram_extra_bits(const struct histogram *histogram);

/* Coded and extra bits under the best code. */
size_t histogram_huffman_bits(const struct histogram *histogram);

/* An estimate of them, without building the code. */
size_t histogram_estimate_bits(const struct histogram *histogram);

size_t histogram_match_count(const struct histogram *histogram);

size_t histogram_used_symbols(const struct histogram *histogram);

#endif
