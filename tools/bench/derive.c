#include "tools/bench/derive.h"

#include "tools/bench/job.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *const derived_names[DERIVEDS] = {"packed", "double", "rounded", "indices", "masked"};

struct floats {
    const float *values;
    size_t count;
    size_t row; /* values along the fastest dimension */
    float missing;
};

/* An index that has wrapped round below 0 is absent too. */
static bool is_present(const struct floats *field, size_t index)
{
    return index < field->count && isfinite(field->values[index]) && field->values[index] != field->missing;
}

enum { NEIGHBOURS = 4 };

static size_t neighbour(const struct floats *field, size_t index, int which)
{
    const size_t step = which < 2 ? 1 : field->row;
    return which % 2 ? index + step : index - step;
}

/* As reanalyses are: a scale and an offset spread the field's range over all but the missing value. */
static void pack(const struct floats *field, void *out)
{
    enum { MISSING = -32767, LARGEST = 32766 };
    double low = INFINITY;
    double high = -INFINITY;

    for (size_t i = 0; i < field->count; i++)
        if (is_present(field, i)) {
            low = fmin(low, field->values[i]);
            high = fmax(high, field->values[i]);
        }
    const double scale = high > low ? 2 * LARGEST / (high - low) : 0;
    for (size_t i = 0; i < field->count; i++)
        ((int16_t *)out)[i] =
            (int16_t)(is_present(field, i) ? lround((field->values[i] - low) * scale) - LARGEST : MISSING);
}

/* A solver's step, of nonlinear diffusion, fills the mantissas that a mere cast would leave empty. */
static void diffuse(const struct floats *field, void *out)
{
    for (size_t i = 0; i < field->count; i++) {
        double flow = 0;
        for (int which = 0; which < NEIGHBOURS && is_present(field, i); which++)
            if (is_present(field, neighbour(field, i, which))) {
                const double difference =
                    (double)field->values[neighbour(field, i, which)] - field->values[i];
                flow += difference / sqrt(1 + difference * difference);
            }
        ((double *)out)[i] = is_present(field, i) ? 0.999 * field->values[i] + 0.1 * flow : field->values[i];
    }
}

/* Three decimal digits, as netCDF's BitRound keeps them. */
static void round_bits(const struct floats *field, void *out)
{
    enum { KEPT_BITS = 9, DROPPED_BITS = 23 - KEPT_BITS };
    uint32_t *bits = memcpy(out, field->values, field->count * sizeof *bits);

    for (size_t i = 0; i < field->count; i++)
        if (is_present(field, i))
            bits[i] = (bits[i] + (1U << (DROPPED_BITS - 1))) >> DROPPED_BITS << DROPPED_BITS;
}

/* A mesh of the points that are present: each lists the numbers of its neighbours, or 0, as Fortran would. */
static void connect(const struct floats *field, void *out)
{
    int32_t *numbers = job_allocate(field->count, sizeof *numbers);
    int32_t points = 0;

    for (size_t i = 0; i < field->count; i++)
        numbers[i] = is_present(field, i) ? ++points : 0;
    for (size_t i = 0, done = 0; done < field->count; i = (i + 1) % field->count)
        for (int which = 0; which < NEIGHBOURS && numbers[i] && done < field->count; which++) {
            const size_t other = neighbour(field, i, which);
            ((int32_t *)out)[done++] = other < field->count ? numbers[other] : 0;
        }
    free(numbers);
}

static int compare_floats(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Only the highest quarter of the values stay, in patches, as in a field of sea ice or of cloud. */
static void mask(const struct floats *field, void *out)
{
    enum { SAMPLE_STRIDE = 61 };
    const float netcdf_fill = 9.9692099683868690e+36F;
    float *values = out;
    size_t samples = 0;

    for (size_t i = 0, present = 0; i < field->count; i++)
        if (is_present(field, i) && present++ % SAMPLE_STRIDE == 0)
            values[samples++] = field->values[i];
    qsort(values, samples, sizeof *values, compare_floats);
    const float least = values[samples * 3 / 4];
    for (size_t i = 0; i < field->count; i++)
        values[i] = is_present(field, i) && field->values[i] >= least ? field->values[i] : netcdf_fill;
}

void derive(struct source *source, enum derived kind)
{
    const struct {
        hid_t type;
        void (*make)(const struct floats *field, void *out);
    } kinds[DERIVEDS] = {
        [DERIVED_PACKED] = {H5T_NATIVE_INT16, pack},        [DERIVED_DOUBLE] = {H5T_NATIVE_DOUBLE, diffuse},
        [DERIVED_ROUNDED] = {H5T_NATIVE_FLOAT, round_bits}, [DERIVED_INDICES] = {H5T_NATIVE_INT32, connect},
        [DERIVED_MASKED] = {H5T_NATIVE_FLOAT, mask},
    };
    job_require(H5Tget_class(source->type) == H5T_FLOAT && source->element_bytes == sizeof(float), EXIT_USAGE,
                "--derive needs an input of 32-bit floats");
    CHECKED(H5Tconvert(source->type, H5T_NATIVE_FLOAT, source->elements, source->values, NULL, H5P_DEFAULT));

    const struct floats field = {(void *)source->values, source->elements, source->row, source->missing};
    size_t first = 0;
    while (first < field.count && !is_present(&field, first))
        first++;
    job_require(first < field.count, EXIT_USAGE, "--derive needs an input whose values are not all missing");

    void *values = job_allocate(field.count, H5Tget_size(kinds[kind].type));
    kinds[kind].make(&field, values);
    source_free(source);
    source->type = CHECKED(H5Tcopy(kinds[kind].type));
    source->element_bytes = H5Tget_size(source->type);
    source->values = values;
}
