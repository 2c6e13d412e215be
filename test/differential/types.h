/* Random datatypes for files, others that convert to them for memory, and values to fill them with. */
#ifndef DIFFERENTIAL_TYPES_H
#define DIFFERENTIAL_TYPES_H

#include "dice.h"

enum { TYPES_ALL_FIELDS = 0xff };

hid_t types_draw(struct dice *dice);
hid_t types_draw_number(struct dice *dice);
hid_t types_draw_integer(struct dice *dice);
hid_t types_draw_native_number(struct dice *dice);

/* A type that converts to and from `stored`. Of a compound it has exactly the fields whose bits are set. */
hid_t types_draw_relative(struct dice *dice, hid_t stored, unsigned fields);

/* A copy without padding, whose bytes are all defined. */
hid_t types_packed(hid_t type);

/* `count` values, noisy, smooth, sparse or constant, in a buffer of exactly their size. */
unsigned char *types_draw_values(struct dice *dice, hid_t type, size_t count);

#endif
