#include "filters/rounding.h"

#include "filters/bytes.h"
#include "support/numbers.h"

#include <limits.h>
#include <stdatomic.h>

/* Loops of this fixed length become vector code at -O2. */
enum { BLOCK = 256 };

/* Orders the bits of elements as their values are ordered. */
#define ORDERED(word, bits) \
    ((bits) ^ (((word)0 - ((bits) >> (sizeof(word) * CHAR_BIT - 1))) | ~(~(word)0 >> 1)))

static void raise_to(_Atomic uint64_t *bound, uint64_t value)
{
    for (uint64_t seen = *bound; seen < value && !atomic_compare_exchange_weak(bound, &seen, value);)
        continue;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a width. */
#define DEFINE_ROUNDER(width)                                                                              \
    SPECIALISED void round_##width(const struct rounding *rounding, unsigned char *elements, size_t count) \
    {                                                                                                      \
        typedef uint##width##_t word;                                                                      \
        const unsigned mantissa_bits = rounding_mantissa_bits(sizeof(word));                               \
        const unsigned dropped = mantissa_bits - rounding->keep_bits;                                      \
        const word kept = ~(word)0 << dropped, exponent = ~(word)0 << mantissa_bits << 1 >> 1;             \
        word old[BLOCK], fresh[BLOCK], highest = 0, not_lowest = 0;                                        \
                                                                                                           \
        for (size_t done = 0; done < count; done += BLOCK, elements += sizeof old) {                       \
            const size_t bytes = smaller(BLOCK, count - done) * sizeof(word);                              \
            bytes == sizeof old ? memcpy(old, elements, sizeof old)                                        \
                                : memcpy(memset(old, 0, sizeof old), elements, bytes);                     \
            for (size_t i = 0; rounding->is_swapped && i < BLOCK; i++)                                     \
                old[i] = __builtin_bswap##width(old[i]);                                                   \
            for (size_t i = 0; i < BLOCK; i++) {                                                           \
                const word nearest = (old[i] + (~kept >> 1) + (old[i] >> dropped & 1)) & kept;             \
                const word finite = (nearest & exponent) == exponent ? old[i] & kept : nearest;            \
                fresh[i] = (old[i] & exponent) == exponent ? old[i] : finite;                              \
            }                                                                                              \
            word least = ~(word)0, most = 0;                                                               \
            for (size_t i = 0; i < BLOCK; i++) {                                                           \
                const word top = old[i] & kept;                                                            \
                least = top < least ? top : least;                                                         \
                most = top > most ? top : most;                                                            \
            }                                                                                              \
            /* Only an exact value within a step of the block's own can be met or reached. */              \
            for (size_t each = 0; each < rounding->exact_count; each++) {                                  \
                const word exact = (word)rounding->exact[each];                                            \
                if (exact < least || (exact > most && exact - most > ~kept + 1))                           \
                    continue;                                                                              \
                for (size_t i = 0; i < BLOCK; i++)                                                         \
                    fresh[i] = ((old[i] == exact) | (fresh[i] == exact)) ? old[i] : fresh[i];              \
            }                                                                                              \
            for (size_t i = 0; i < BLOCK; i++) {                                                           \
                const word changed = (word)0 - (old[i] != fresh[i]), key = ORDERED(word, old[i]);          \
                highest = (key & changed) > highest ? key & changed : highest;                             \
                not_lowest = (~key & changed) > not_lowest ? ~key & changed : not_lowest;                  \
            }                                                                                              \
            for (size_t i = 0; rounding->is_swapped && i < BLOCK; i++)                                     \
                fresh[i] = __builtin_bswap##width(fresh[i]);                                               \
            bytes == sizeof old ? memcpy(elements, fresh, sizeof old) : memcpy(elements, fresh, bytes);    \
        }                                                                                                  \
        if (rounding->changed) {                                                                           \
            raise_to(&rounding->changed->highest, highest);                                                \
            raise_to(&rounding->changed->not_lowest, not_lowest);                                          \
        }                                                                                                  \
    }
DEFINE_ROUNDER(32)
DEFINE_ROUNDER(64)
/* NOLINTEND(bugprone-macro-parentheses) */

SPECIALISED void round_either(const struct rounding *rounding, void *elements, size_t count)
{
    if (rounding->element_bytes == sizeof(float))
        round_32(rounding, elements, count);
    else
        round_64(rounding, elements, count);
}

#ifdef WITH_AVX2
WITH_AVX2 static void round_with_avx2(const struct rounding *rounding, void *elements, size_t count)
{
    round_either(rounding, elements, count);
}
#endif

void rounding_apply(const struct rounding *rounding, void *elements, size_t count)
{
#ifdef WITH_AVX2
    if (cpu_has_avx2()) {
        round_with_avx2(rounding, elements, count);
        return;
    }
#endif
    round_either(rounding, elements, count);
}

union element {
    float narrow;
    uint32_t narrow_bits;
    double wide;
    uint64_t wide_bits;
};

uint64_t rounding_bits_of(const struct rounding *rounding, double value)
{
    return rounding->element_bytes == sizeof(float) ? (union element){.narrow = (float)value}.narrow_bits
                                                    : (union element){.wide = value}.wide_bits;
}

double rounding_value_of(const struct rounding *rounding, uint64_t bits)
{
    return rounding->element_bytes == sizeof(float) ? (union element){.narrow_bits = (uint32_t)bits}.narrow
                                                    : (union element){.wide_bits = bits}.wide;
}

/* Rounding moves a value by less than one step, so the range is widened by that. */
bool rounding_may_have_met(const struct rounding *rounding, uint64_t bits)
{
    const bool is_narrow = rounding->element_bytes == sizeof(float);
    const uint64_t key = is_narrow ? ORDERED(uint32_t, (uint32_t)bits) : ORDERED(uint64_t, bits);
    const uint64_t lowest = (is_narrow ? UINT32_MAX : UINT64_MAX) - rounding->changed->not_lowest;
    const uint64_t step = (uint64_t)1
                          << (rounding_mantissa_bits(rounding->element_bytes) - rounding->keep_bits);

    return rounding->changed->highest > 0 && key + step > lowest && key < rounding->changed->highest + step;
}
