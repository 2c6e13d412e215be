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

/* Makes a range of bits like those of `value`, and gives how many of them changed. */
static uint64_t paint_range(uint64_t *words, uint64_t first, uint64_t count, uint64_t value)
{
    uint64_t changed = 0;

    while (count > 0) {
        const uint64_t bits = smaller(count, WORD_BITS - first % WORD_BITS);
        const uint64_t mask = UINT64_MAX >> (WORD_BITS - bits) << first % WORD_BITS;
        const uint64_t differing = (words[first / WORD_BITS] ^ value) & mask;
        words[first / WORD_BITS] ^= differing;
        if (differing)
            changed += differing == mask ? bits : (uint64_t)__builtin_popcountll(differing);
        first += bits;
        count -= bits;
    }
    return changed;
}

static uint64_t paint(uint64_t *words, const struct piece *piece, uint64_t value)
{
    struct convertor elements = convertor_make(piece->in_chunk, piece->chunk_origin, 1);
    uint64_t changed = 0;

    while (elements.position < piece->in_chunk->elements) {
        const struct span span = convertor_next(&elements, piece->in_chunk->elements - elements.position);
        for (uint64_t run = 0; run < span.count; run++)
            changed += paint_range(words, span.offset + run * span.stride, span.length, value);
    }
    return changed;
}

static uint64_t *clear_bitmap(struct buffer *bitmap, uint64_t bits, struct failure *failure)
{
    const size_t bytes = divide_up(bits, WORD_BITS) * sizeof(uint64_t);
    return buffer_reserve(bitmap, bytes, 0, failure) ? memset(bitmap->bytes, 0, bytes) : NULL;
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

    uint64_t *words = clear_bitmap(bitmap, chunk_elements, failure);
    uint64_t distinct = 0;
    for (size_t i = 0; words && i < count; i++)
        if (!pieces[i].kept)
            distinct += paint(words, &pieces[i], UINT64_MAX);

    coverage->complete = distinct == inside_elements;
    coverage->disjoint |= distinct == written && !keeps_fields;
    return words;
}

size_t coverage_select(const struct piece *wanted, struct piece *pieces, size_t count,
                       uint64_t chunk_elements, struct buffer *bitmap, struct failure *failure)
{
    uint64_t *words = clear_bitmap(bitmap, chunk_elements, failure);
    size_t needed = 0;

    if (!words)
        return 0;
    uint64_t missing = paint(words, wanted, UINT64_MAX);

    for (size_t i = count; missing > 0 && i-- > 0;) {
        const struct piece *piece = &pieces[i];
        const uint64_t before = missing;
        /* A piece that keeps some fields hides nothing. */
        if (!piece->kept)
            missing -= piece_is_prefiltered(piece) ? missing : paint(words, piece, 0);
        if (piece->kept || missing < before)
            pieces[count - ++needed] = *piece;
    }
    return missing == 0 ? needed : 0;
}
