#include "filters/deflate/encoder/histogram.h"

#include "filters/deflate/encoder/huffman.h"

/* Counting in several tables keeps equal neighbours from waiting for each other. */
enum { TABLES = 4, MIN_TOKENS_FOR_TABLES = 2048 };

void histogram_count(struct histogram *histogram, const uint16_t *tokens, size_t token_count)
{
    uint32_t counts[TABLES][TOKEN_KINDS];
    size_t done = 0;

    memset(counts[0], 0, sizeof counts[0]);
    if (token_count >= MIN_TOKENS_FOR_TABLES) {
        memset(counts[1], 0, sizeof counts - sizeof counts[0]);
        for (; done + 2 * TABLES <= token_count; done += 2 * TABLES) {
            size_t group[2 * TABLES];
#pragma GCC unroll 8
            for (size_t i = 0; i < 2 * TABLES; i++)
                group[i] = tokens[done + i];
#pragma GCC unroll 8
            for (size_t i = 0; i < 2 * TABLES; i++)
                counts[i % TABLES][group[i]]++;
        }
        for (size_t table = 1; table < TABLES; table++)
            for (size_t symbol = 0; symbol < TOKEN_SYMBOLS; symbol++)
                counts[0][symbol] += counts[table][symbol];
    }
    for (; done < token_count; done++)
        counts[0][tokens[done]]++;
    memcpy(histogram->counts, counts[0], sizeof histogram->counts);
}

void histogram_add(struct histogram *restrict sum, const struct histogram *a, const struct histogram *b)
{
    for (size_t symbol = 0; symbol < TOKEN_SYMBOLS; symbol++)
        sum->counts[symbol] = a->counts[symbol] + b->counts[symbol];
}

void histogram_code_lengths(const struct histogram *histogram, uint8_t *lengths)
{
    huffman_lengths(histogram->counts, TOKEN_DISTANCES, HUFFMAN_MAX_BITS, lengths);
    huffman_lengths(histogram->counts + TOKEN_DISTANCES, TOKEN_SYMBOLS - TOKEN_DISTANCES, HUFFMAN_MAX_BITS,
                    lengths + TOKEN_DISTANCES);
}

size_t histogram_coded_bits(const struct histogram *histogram, const uint8_t *lengths)
{
    uint32_t bits = 0;
    for (size_t symbol = 0; symbol < TOKEN_SYMBOLS; symbol++)
        bits += histogram->counts[symbol] * lengths[symbol];
    return bits;
}

size_t histogram_extra_bits(const struct histogram *histogram)
{
    size_t bits = 0;

    for (size_t code = 8; TOKEN_LENGTHS + code < TOKEN_MAX_MATCH; code++)
        bits += histogram->counts[TOKEN_LENGTHS + code] * (code / 4 - 1);
    for (size_t code = 4; TOKEN_DISTANCES + code < TOKEN_SYMBOLS; code++)
        bits += histogram->counts[TOKEN_DISTANCES + code] * (code / 2 - 1);
    return bits;
}

size_t histogram_huffman_bits(const struct histogram *histogram)
{
    uint8_t lengths[TOKEN_SYMBOLS];

    histogram_code_lengths(histogram, lengths);
    return histogram_coded_bits(histogram, lengths) + histogram_extra_bits(histogram);
}

enum { LANES = 8 };
typedef int32_t int_vector __attribute__((vector_size(4 * LANES)));
typedef float float_vector __attribute__((vector_size(4 * LANES)));

/* The exponent, plus a cubic in the mantissa: within 0.002, and finite at 0. */
SPECIALISED void take_rough_log2(float_vector *value)
{
    int_vector bits = (int_vector)*value;
    float_vector fraction = (float_vector)((bits & 0x7fffff) | 0x3f800000) - 1;

    *value = __builtin_convertvector((bits >> 23) - 127, float_vector) +
             fraction * (1.4209F + fraction * (-0.5773F + fraction * 0.1564F));
}

SPECIALISED uint32_t total_of(const uint32_t *counts, size_t symbol_count)
{
    uint32_t total = 0;
    for (size_t symbol = 0; symbol < symbol_count; symbol++)
        total += counts[symbol];
    return total;
}

/* The entropy of one alphabet, but no Huffman code is shorter than a bit. */
SPECIALISED float alphabet_bits(const uint32_t *counts, size_t symbol_count)
{
    uint32_t total = total_of(counts, symbol_count);
    float_vector sum = {0}, log_total = sum + (float)total;

    take_rough_log2(&log_total);
    for (size_t symbol = 0; symbol < symbol_count; symbol += LANES) {
        int_vector some;
        memcpy(&some, counts + symbol, sizeof some);

        float_vector count = __builtin_convertvector(some, float_vector), log_count = count;
        take_rough_log2(&log_count);

        float_vector beyond_one = log_total - 1 - log_count;
        sum += count * (float_vector)((int_vector)beyond_one & ~((int_vector)beyond_one >> 31));
    }
    return (float)total + ((sum[0] + sum[1]) + (sum[2] + sum[3])) + ((sum[4] + sum[5]) + (sum[6] + sum[7]));
}

/* Where two distances dominate, as they do among runs, the entropy is up to a third below any Huffman code.
 */
SPECIALISED size_t distance_bits(const uint32_t *counts)
{
    enum { DISTANCES = TOKEN_SYMBOLS - TOKEN_DISTANCES, MANY_MATCHES = 256 };
    uint8_t lengths[DISTANCES];
    size_t bits = 0;

    if (total_of(counts, DISTANCES) < MANY_MATCHES)
        return (size_t)alphabet_bits(counts, DISTANCES);
    huffman_lengths(counts, DISTANCES, HUFFMAN_MAX_BITS, lengths);
    for (size_t symbol = 0; symbol < DISTANCES; symbol++)
        bits += counts[symbol] * (size_t)lengths[symbol];
    return bits;
}

SPECIALISED size_t estimate_bits(const struct histogram *histogram)
{
    return (size_t)alphabet_bits(histogram->counts, TOKEN_DISTANCES) +
           distance_bits(histogram->counts + TOKEN_DISTANCES) + histogram_extra_bits(histogram);
}

#ifdef WITH_AVX2
WITH_AVX2 static size_t estimate_bits_with_avx2(const struct histogram *histogram)
{
    return estimate_bits(histogram);
}
#endif

size_t histogram_estimate_bits(const struct histogram *histogram)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2())
        return estimate_bits_with_avx2(histogram);
#endif
    return estimate_bits(histogram);
}

size_t histogram_match_count(const struct histogram *histogram)
{
    return total_of(histogram->counts + TOKEN_DISTANCES, TOKEN_SYMBOLS - TOKEN_DISTANCES);
}

size_t histogram_used_symbols(const struct histogram *histogram)
{
    uint32_t used = 0;
    for (size_t symbol = 0; symbol < TOKEN_SYMBOLS; symbol++)
        used += histogram->counts[symbol] != 0;
    return used;
}
