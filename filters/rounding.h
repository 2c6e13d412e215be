/* Rounds IEEE floats and doubles to fewer bits of mantissa: to the nearest, with ties to even. */
#ifndef FILTERS_ROUNDING_H
#define FILTERS_ROUNDING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { ROUNDING_MAX_EXACT = 96 };

/* The range of the values that rounding has changed, in a form that only grows. Starts zeroed. */
struct changed_range {
    _Atomic uint64_t highest, not_lowest;
};

struct rounding {
    unsigned keep_bits; /* 0 for no rounding; else fewer than the mantissa has */
    size_t element_bytes;
    struct changed_range *changed; /* or NULL */
    bool is_swapped;               /* the elements are in the other byte order than this machine's */

    /* The bits of values, in this machine's order, that neither change nor come from any other value. */
    size_t exact_count;
    uint64_t exact[ROUNDING_MAX_EXACT];
};

static inline unsigned rounding_mantissa_bits(size_t element_bytes)
{
    return element_bytes == sizeof(float) ? 23 : 52;
}

/* Between a value and the bits of the element that is nearest to it. */
uint64_t rounding_bits_of(const struct rounding *rounding, double value);
double rounding_value_of(const struct rounding *rounding, uint64_t bits);

/* False if no element has been changed from that value or to it. */
bool rounding_may_have_met(const struct rounding *rounding, uint64_t bits);

/* In place. NaN and infinities stay as they are, and what would become infinite is rounded towards zero. */
void rounding_apply(const struct rounding *rounding, void *elements, size_t count);

#endif
