/* What the unit tests share: seeded numbers, guarded memory and random layouts with their meaning. */
#ifndef TEST_UNIT_FIXTURES_H
#define TEST_UNIT_FIXTURES_H

#include "aggregation/geometry/layout.h"
#include "support/numbers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* A number below `limit`. The sequence is the same in every run. */
uint64_t draw(uint64_t limit);

/* Includes both ends. */
uint64_t draw_between(uint64_t least, uint64_t most);

/* Fills `order` with the numbers below `count`, shuffled. */
void draw_order(size_t *order, size_t count);

/* Random bytes that end at a page that cannot be touched, and start within a page of another. */
uint8_t *guarded_create(size_t bytes);
void guarded_destroy(void *data, size_t bytes);

enum { SAMPLE_MAX_ELEMENTS = 1296 };

/* A layout in guarded memory, and the offsets that it stands for, worked out one by one. */
struct sample {
    struct layout *layout;
    uint64_t reach; /* one past the highest offset */
    size_t count;
    uint64_t offsets[SAMPLE_MAX_ELEMENTS];
};

/* Axes never name an element twice; runs may. */
void sample_of_axes(struct sample *sample);
void sample_of_runs(struct sample *sample);
void sample_of_either(struct sample *sample);
void sample_destroy(struct sample *sample);

#endif
