/* Seeded arrays of the kinds for which the deflate modes promise a size. */
#ifndef TEST_UNIT_FILTERS_SAMPLES_H
#define TEST_UNIT_FILTERS_SAMPLES_H

#include <stddef.h>
#include <stdint.h>

enum sample_type { SAMPLE_INTEGER, SAMPLE_REAL };

struct sample {
    const char *name;
    enum sample_type type;
    unsigned element_bytes;
    double (*value)(uint64_t index);
};

extern const struct sample samples[];
extern const size_t sample_count;

/* The array's bytes from element `first` on. */
void sample_fill(const struct sample *sample, uint64_t first, uint8_t *data, size_t bytes);

#endif
