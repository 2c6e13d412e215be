#include "test/unit/filters/samples.h"

#include "support/numbers.h"

#include <math.h>
#include <string.h>

enum { ROW = 500 };

/* In [0, 1), and the same for the same arguments. */
static double chance(uint64_t stream, uint64_t index)
{
    return (double)(hash_mix(hash_mix(0, stream), index) >> 11) * 0x1p-53;
}

static double bell(uint64_t index)
{
    return chance(1, index) + chance(2, index) + chance(3, index) - 1.5;
}

static double smooth(uint64_t index)
{
    uint64_t row = index / ROW;
    return 280 + 20 * sin((double)(index % ROW) / 61) * cos((double)row / 47);
}

static double noisy(uint64_t index)
{
    return smooth(index) + bell(index);
}

static double wave(uint64_t index)
{
    return sin((double)index / 1000);
}

static double rounded(uint64_t index)
{
    return round(noisy(index) * 10) / 10;
}

static double masked(uint64_t index)
{
    return smooth(index * 3) + 4 * chance(4, index / 7) > 285 ? -1e34 : noisy(index);
}

static double sparse(uint64_t index)
{
    return chance(5, index) < 0.02 ? bell(index) : 0;
}

static double very_sparse(uint64_t index)
{
    return chance(5, index) < 0.0005 ? 1 : 0;
}

static double constant(uint64_t index)
{
    (void)index;
    return 273.15;
}

static double zero(uint64_t index)
{
    (void)index;
    return 0;
}

static double short_period(uint64_t index)
{
    return bell(index % 37);
}

static double long_period(uint64_t index)
{
    return bell(index % 7001);
}

/* Noise in which one row in ten repeats an earlier one. */
static double echoes(uint64_t index)
{
    return bell(chance(6, index / ROW) < 0.1 ? index - 5 * ROW : index);
}

static double ramp(uint64_t index)
{
    return (double)index;
}

static double uniform(uint64_t index)
{
    return floor(chance(7, index) * 256);
}

static double counts(uint64_t index)
{
    return floor(-6 * log(1 - chance(8, index)));
}

static double dice(uint64_t index)
{
    return floor(chance(9, index) * 4);
}

static double thousands(uint64_t index)
{
    return floor(chance(10, index) * 1000);
}

static double labels(uint64_t index)
{
    return floor(chance(11, index % ROW / 23 + index / ROW / 9 * ROW) * 12);
}

static double terrain(uint64_t index)
{
    return round(smooth(index) * 30 + 3 * bell(index));
}

static double sorted(uint64_t index)
{
    return floor(((double)index + chance(12, index)) * 9);
}

/* Rows of 8 integers, like a compound type: noise, but for a constant tag. */
static double records(uint64_t index)
{
    return index % 8 == 7 ? 0x51c3a702 : floor(chance(13, index) * 0x1p32);
}

const struct sample samples[] = {
    {"noisy floats", SAMPLE_REAL, 4, noisy},
    {"noisy doubles", SAMPLE_REAL, 8, noisy},
    {"normal floats", SAMPLE_REAL, 4, bell},
    {"smooth floats", SAMPLE_REAL, 4, smooth},
    {"smooth doubles", SAMPLE_REAL, 8, smooth},
    {"a slow wave", SAMPLE_REAL, 4, wave},
    {"rounded floats", SAMPLE_REAL, 4, rounded},
    {"rounded doubles", SAMPLE_REAL, 8, rounded},
    {"masked floats", SAMPLE_REAL, 4, masked},
    {"sparse floats", SAMPLE_REAL, 4, sparse},
    {"sparse doubles", SAMPLE_REAL, 8, sparse},
    {"sparse flags", SAMPLE_INTEGER, 4, very_sparse},
    {"a constant", SAMPLE_REAL, 8, constant},
    {"zeros", SAMPLE_REAL, 4, zero},
    {"a short period", SAMPLE_REAL, 4, short_period},
    {"a long period", SAMPLE_REAL, 4, long_period},
    {"echoes", SAMPLE_REAL, 4, echoes},
    {"a ramp of floats", SAMPLE_REAL, 4, ramp},
    {"a ramp of integers", SAMPLE_INTEGER, 4, ramp},
    {"random bytes", SAMPLE_INTEGER, 1, uniform},
    {"counts", SAMPLE_INTEGER, 4, counts},
    {"dice", SAMPLE_INTEGER, 1, dice},
    {"random integers", SAMPLE_INTEGER, 8, thousands},
    {"labels", SAMPLE_INTEGER, 4, labels},
    {"terrain", SAMPLE_INTEGER, 2, terrain},
    {"records", SAMPLE_INTEGER, 4, records},
    {"sorted integers", SAMPLE_INTEGER, 8, sorted},
};
const size_t sample_count = COUNT_OF(samples);

static uint64_t bits_of(const struct sample *sample, double value)
{
    float narrow = (float)value;
    uint32_t narrow_bits;
    uint64_t bits;

    if (sample->type == SAMPLE_INTEGER)
        return (uint64_t)(int64_t)value;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &value, sizeof value);
    return sample->element_bytes == sizeof narrow ? narrow_bits : bits;
}

void sample_fill(const struct sample *sample, uint64_t first, uint8_t *data, size_t bytes)
{
    for (size_t done = 0; done < bytes; first++) {
        uint64_t bits = bits_of(sample, sample->value(first));
        for (unsigned i = 0; i < sample->element_bytes && done < bytes; i++)
            data[done++] = (uint8_t)(bits >> 8 * i);
    }
}
