#include "filters/deflate/encoder/huffman.h"

#include "filters/deflate/encoder/bits.h"

#include <string.h>

/* A leaf is its count above its symbol, so that leaves sort as numbers. */
enum { SYMBOL_BITS = 9, SYMBOL_MASK = (1 << SYMBOL_BITS) - 1 };

/* Below this many leaves, clearing a radix sort's buckets costs more than sorting by insertion. */
enum { FEW_LEAVES = 28, RADIX_BITS = 6, RADIX = 1 << RADIX_BITS };

static void insertion_sort(uint32_t *leaves, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t leaf = leaves[i];
        size_t place = i;
        for (; place > 0 && leaves[place - 1] > leaf; place--)
            leaves[place] = leaves[place - 1];
        leaves[place] = leaf;
    }
}

static void radix_sort(uint32_t *leaves, size_t count, uint32_t used_bits)
{
    uint32_t sorted[HUFFMAN_MAX_SYMBOLS];

    for (unsigned shift = SYMBOL_BITS; shift < 32 && used_bits >> shift; shift += RADIX_BITS) {
        uint32_t places[RADIX] = {0}, place = 0;

        for (size_t i = 0; i < count; i++)
            places[leaves[i] >> shift & (RADIX - 1)]++;
        for (size_t digit = 0; digit < RADIX; digit++) {
            place += places[digit];
            places[digit] = place - places[digit];
        }
        for (size_t i = 0; i < count; i++)
            sorted[places[leaves[i] >> shift & (RADIX - 1)]++] = leaves[i];
        memcpy(leaves, sorted, count * sizeof *leaves);
    }
}

/* Gives the number of leaves, rarest first. */
static size_t sorted_leaves(const uint32_t *counts, size_t symbol_count, uint32_t *leaves)
{
    size_t count = 0;
    uint32_t used_bits = 0;

    for (uint32_t symbol = 0; symbol < symbol_count; symbol++) {
        leaves[count] = counts[symbol] << SYMBOL_BITS | symbol;
        used_bits |= leaves[count];
        count += counts[symbol] != 0;
    }
    for (uint32_t symbol = 0; count < 2; symbol++)
        if (!counts[symbol])
            leaves[count++] = symbol;

    if (count < FEW_LEAVES)
        insertion_sort(leaves, count);
    else
        radix_sort(leaves, count, used_bits);
    return count;
}

/*
 * Builds the tree from two sorted queues, the leaves and the inner nodes made so far, and counts the
 * leaves at each depth. Deeper ones are counted at `max_bits`.
 */
static void count_depths(uint32_t *leaves, size_t count, unsigned max_bits, unsigned *at_depth)
{
    uint32_t weights[HUFFMAN_MAX_SYMBOLS + 1];
    uint16_t first_inner[HUFFMAN_MAX_SYMBOLS] = {
        0}; /* the oldest inner node that had no parent before this one */
    size_t leaf = 0, inner = 0;

    leaves[count] = leaves[count + 1] = UINT32_MAX;
    memset(weights, UINT8_MAX, (count + 1) * sizeof *weights);
    for (size_t node = 0; node + 1 < count; node++) {
        const uint32_t leaf_1 = leaves[leaf] >> SYMBOL_BITS, leaf_2 = leaves[leaf + 1] >> SYMBOL_BITS;
        const uint32_t inner_1 = weights[inner], inner_2 = weights[inner + 1];
        const size_t leaves_taken = (size_t)(leaf_1 <= inner_2) + (leaf_2 <= inner_1);

        first_inner[node] = (uint16_t)inner;
        weights[node] = (leaf_1 <= inner_2 ? leaf_1 : inner_2) + (leaf_2 <= inner_1 ? leaf_2 : inner_1);
        leaf += leaves_taken;
        inner += 2 - leaves_taken;
    }

    /* Going up in age from the root, the inner nodes of one depth are neighbours. */
    size_t level_start = count - 2, level_nodes = 1, leaves_left = count;
    for (unsigned depth = 1; depth < max_bits && level_nodes; depth++) {
        const size_t inner_children = level_start - first_inner[level_start];

        at_depth[depth] = (unsigned)(2 * level_nodes - inner_children);
        leaves_left -= at_depth[depth];
        level_nodes = inner_children;
        level_start -= inner_children;
    }
    at_depth[max_bits] = (unsigned)leaves_left;
}

/* While the code is over-full, pairs a leaf of the last level with the deepest leaf above it. */
static void make_room(unsigned *at_depth, unsigned max_bits)
{
    uint32_t space = 0;

    for (unsigned depth = 1; depth <= max_bits; depth++)
        space += at_depth[depth] << (max_bits - depth);
    for (; space > 1U << max_bits; space--) {
        unsigned depth = max_bits - 1;
        while (!at_depth[depth])
            depth--;
        at_depth[depth]--;
        at_depth[depth + 1] += 2;
        at_depth[max_bits]--;
    }
}

void huffman_lengths(const uint32_t *counts, size_t symbol_count, unsigned max_bits, uint8_t *lengths)
{
    uint32_t leaves[HUFFMAN_MAX_SYMBOLS + 2];
    unsigned at_depth[HUFFMAN_MAX_BITS + 1] = {0}, depth = max_bits;
    size_t count = sorted_leaves(counts, symbol_count, leaves);

    count_depths(leaves, count, max_bits, at_depth);
    make_room(at_depth, max_bits);
    memset(lengths, 0, symbol_count);
    for (const uint32_t *leaf = leaves; depth > 0; depth--)
        for (const uint32_t *end = leaf + at_depth[depth]; leaf < end; leaf++)
            lengths[*leaf & SYMBOL_MASK] = (uint8_t)depth;
}

/* Deflate sends a code from its top bit, but fills bytes from their lowest. */
static uint32_t reversed(uint32_t code, unsigned bit_count)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    return (uint32_t)__builtin_bswap16((uint16_t)code) >> (16 - bit_count);
}

void huffman_codes(const uint8_t *lengths, size_t symbol_count, uint64_t *codes)
{
    uint16_t used[HUFFMAN_MAX_SYMBOLS];
    uint32_t next[HUFFMAN_MAX_BITS + 1] = {0}, code = 0;
    size_t used_count = 0;

    for (size_t symbol = 0; symbol < symbol_count; symbol++) {
        used[used_count] = (uint16_t)symbol;
        used_count += lengths[symbol] != 0;
    }
    for (size_t i = 0; i < used_count; i++)
        next[lengths[used[i]]]++;
    for (unsigned length = 1; length <= HUFFMAN_MAX_BITS; length++) {
        uint32_t count = next[length];
        next[length] = code;
        code = (code + count) << 1;
    }
    for (size_t i = 0; i < used_count; i++) {
        unsigned length = lengths[used[i]];
        codes[used[i]] = bits_code(reversed(next[length]++, length), length);
    }
}
