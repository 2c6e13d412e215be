#include "aggregation/geometry/coverage.h"

#include "aggregation/geometry/convertor.h"
#include "support/numbers.h"

#include <string.h>

enum { WORD_BITS = 64 };

/* A list of runs may name an element twice, so its count of elements proves nothing. */
bool coverage_is_total(const struct piece *piece, uint64_t inside_elements)
{
    return piece_is_prefiltered(piece) ||
           (!piece->kept && piece->in_chunk->axis_count > 0 && piece->in_chunk->elements >= inside_elements);
}

/* Sets a range of bits, and gives how many of them were set before. */
static uint64_t mark_range(uint64_t *words, uint64_t first, uint64_t count)
{
    uint64_t repeated = 0;
    while (count > 0) {
        uint64_t bits = smaller(count, WORD_BITS - first % WORD_BITS);
        uint64_t mask = UINT64_MAX >> (WORD_BITS - bits) << first % WORD_BITS;
        uint64_t *word = &words[first / WORD_BITS];
        if (*word & mask)
            repeated += (uint64_t)__builtin_popcountll(*word & mask);
        *word |= mask;
        first += bits;
        count -= bits;
    }
    return repeated;
}

static uint64_t mark_piece(uint64_t *words, const struct piece *piece)
{
    struct convertor elements = convertor_make(piece->in_chunk, piece->chunk_origin, 1);
    uint64_t repeated = 0;

    while (elements.position < piece->in_chunk->elements) {
        struct span span = convertor_next(&elements, piece->in_chunk->elements - elements.position);
        for (uint64_t run = 0; run < span.count; run++)
            repeated += mark_range(words, span.offset + run * span.stride, span.length);
    }
    return repeated;
}

bool coverage_measure(const struct piece *pieces, size_t count, uint64_t chunk_elements,
                      uint64_t inside_elements, struct buffer *bitmap, struct coverage *coverage,
                      struct failure *failure)
{
    uint64_t written = 0;
    bool keeps_fields = false;

    for (size_t i = 0; i < count; i++)
        if (pieces[i].kept)
            keeps_fields = true;
        else
            written += pieces[i].in_chunk->elements;

    coverage->complete = count > 0 && coverage_is_total(pieces, inside_elements);
    coverage->disjoint = count <= 1;
    if (coverage->complete || written < inside_elements)
        return true;

    const size_t bitmap_bytes = divide_up(chunk_elements, WORD_BITS) * sizeof(uint64_t);
    if (!buffer_reserve(bitmap, bitmap_bytes, 0, failure))
        return false;
    uint64_t *words = memset(bitmap->bytes, 0, bitmap_bytes);
    uint64_t repeated = 0;
    for (size_t i = 0; i < count; i++)
        if (!pieces[i].kept)
            repeated += mark_piece(words, &pieces[i]);

    coverage->complete = written - repeated == inside_elements;
    coverage->disjoint |= repeated == 0 && !keeps_fields;
    return true;
}
