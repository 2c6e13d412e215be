/* Seeded random numbers (SplitMix64). Every rank and the serial reference throw the same dice. */
#ifndef DIFFERENTIAL_DICE_H
#define DIFFERENTIAL_DICE_H

#include "common.h"

#define PICK(dice, array) ((array)[dice_below(dice, COUNT_OF(array))])

struct dice {
    uint64_t state;
};

static inline uint64_t dice_next(struct dice *dice)
{
    return scramble(dice->state += 0x9e3779b97f4a7c15);
}

/* Dice of its own for a part that not every rank plays, so that skipping it changes nothing later. */
static inline struct dice dice_fork(struct dice *dice)
{
    return (struct dice){dice_next(dice)};
}

static inline uint64_t dice_below(struct dice *dice, uint64_t limit)
{
    EXPECT(limit > 0);
    return dice_next(dice) % limit;
}

static inline uint64_t dice_between(struct dice *dice, uint64_t least, uint64_t most)
{
    return least + dice_below(dice, most - least + 1);
}

static inline bool dice_one_in(struct dice *dice, uint64_t odds)
{
    return dice_below(dice, odds) == 0;
}

#endif
