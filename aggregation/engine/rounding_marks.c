#include "aggregation/engine/rounding_marks.h"

#include "support/numbers.h"

#include <float.h>
#include <math.h>
#include <string.h>

static const char *const missing_names[] = {"_FillValue", "missing_value"};

/* What models, netCDF, CDO, Ferret and GrADS commonly take for missing. They are often named after the data.
 */
/* clang-format off */
static const double usual_missing[] = {
    -999, -999.9, -9999, -9999.9, -99999, -999999, -32767, -9.99e8, -1e10, 1e15, 1e20, -1e20, 1e30, -1e30, -9e33,
    -9.99e33, -1e34, 1e35, 1e36, 9.9692099683868690e36, -FLT_MAX, -DBL_MAX,
};
/* clang-format on */

enum { MOST_IN_ATTRIBUTE = 16 };

bool rounding_marks_include(const char *name)
{
    return strcmp(name, ROUNDING_MARK) == 0 || strcmp(name, missing_names[0]) == 0 ||
           strcmp(name, missing_names[1]) == 0;
}

/* False unless the dataset holds IEEE floats or doubles with more bits than are to be kept. */
static bool learn_type(struct rounding *rounding, hid_t dataset, unsigned keep_bits)
{
    const hid_t models[] = {*h5.float_le, *h5.double_le, *h5.float_be, *h5.double_be};
    const hid_t type = keep_bits > 0 ? h5.Dget_type(dataset) : H5I_INVALID_HID;
    const struct rounding before = *rounding;

    *rounding = (struct rounding){0};
    for (size_t i = 0; type >= 0 && i < COUNT_OF(models); i++)
        if (h5.Tequal(type, models[i]) > 0) {
            rounding->element_bytes = h5.Tget_size(type);
            rounding->is_swapped = (i >= 2) == (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
        }
    real_hdf5_release(type);
    if (rounding->element_bytes == before.element_bytes) {
        rounding->exact_count = before.exact_count;
        memcpy(rounding->exact, before.exact, sizeof before.exact);
    }
    return rounding->element_bytes > 0 && keep_bits < rounding_mantissa_bits(rounding->element_bytes);
}

/* As netCDF-C stores it: an array of one. */
void rounding_marks_put(struct ruling *ruling, hid_t dataset)
{
    const int bits = (int)ruling->settings.keep_bits;

    if (!learn_type(&ruling->rounding, dataset, ruling->settings.keep_bits))
        return;
    const hid_t space = h5.Screate_simple(1, &(uint64_t){1}, NULL);
    const hid_t attribute =
        h5.Acreate2(dataset, ROUNDING_MARK, *h5.native_int, space, H5P_DEFAULT, H5P_DEFAULT);
    h5.Awrite(attribute, *h5.native_int, &bits);
    real_hdf5_release(attribute);
    real_hdf5_release(space);
}

/* Gives how many numbers the attribute has, of which it reads all or none. */
static size_t read_numbers(hid_t dataset, const char *name, hid_t type, void *out, size_t most)
{
    const hid_t attribute =
        h5.Aexists(dataset, name) > 0 ? h5.Aopen(dataset, name, H5P_DEFAULT) : H5I_INVALID_HID;
    const hid_t space = attribute >= 0 ? h5.Aget_space(attribute) : H5I_INVALID_HID;
    int64_t count = space >= 0 ? h5.Sget_select_npoints(space) : 0;

    if (count < 0 || ((size_t)count <= most && count > 0 && h5.Aread(attribute, type, out) < 0))
        count = 0;
    real_hdf5_release(space);
    real_hdf5_release(attribute);
    return (size_t)count;
}

/* False if there is no room. Rounding leaves what is not finite alone anyway. */
static bool add_exact(struct rounding *rounding, const double *values, size_t count)
{
    for (const double *value = values; value < values + count; value++) {
        const bool is_narrow = rounding->element_bytes == sizeof(float);
        if (!isfinite(*value) || (is_narrow && !isfinite((float)*value)))
            continue;
        const uint64_t bits = rounding_bits_of(rounding, *value);
        size_t i = 0;
        while (i < rounding->exact_count && rounding->exact[i] != bits)
            i++;
        if (i == ROUNDING_MAX_EXACT)
            return false;
        rounding->exact[i] = bits;
        rounding->exact_count += i == rounding->exact_count;
    }
    return true;
}

/*
 * Only those that rounding would change, which no other value can become either. Doubles often hold one that
 * was written down as a float.
 */
static void add_usual(struct rounding *rounding, unsigned keep_bits)
{
    const uint64_t dropped =
        ((uint64_t)1 << (rounding_mantissa_bits(rounding->element_bytes) - keep_bits)) - 1;

    for (size_t i = 0; i < 2 * COUNT_OF(usual_missing); i++) {
        const double value = i % 2 ? (float)usual_missing[i / 2] : usual_missing[i / 2];
        if (rounding_bits_of(rounding, value) & dropped)
            add_exact(rounding, &value, 1);
    }
}

/* False if there are too many. */
static bool learn_exact(struct ruling *ruling, hid_t dataset)
{
    struct rounding *rounding = &ruling->rounding;
    const hid_t list = h5.Dget_create_plist(dataset);
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    double values[MOST_IN_ATTRIBUTE] = {0};

    if (rounding->exact_count == 0)
        add_usual(rounding, ruling->settings.keep_bits);
    bool fits = add_exact(rounding, ruling->settings.missing.values, ruling->settings.missing.count);
    if (h5.Pfill_value_defined(list, &kind) >= 0 && kind == H5D_FILL_VALUE_USER_DEFINED &&
        h5.Pget_fill_value(list, *h5.native_double, values) >= 0)
        fits &= add_exact(rounding, values, 1);
    real_hdf5_release(list);
    for (size_t i = 0; i < COUNT_OF(missing_names); i++) {
        const size_t count =
            read_numbers(dataset, missing_names[i], *h5.native_double, values, COUNT_OF(values));
        fits &= count <= COUNT_OF(values) && add_exact(rounding, values, count);
    }
    return fits;
}

void rounding_marks_read(struct ruling *ruling, hid_t dataset)
{
    const unsigned keep_bits = ruling->settings.keep_bits;
    int marked = 0;

    if (learn_type(&ruling->rounding, dataset, keep_bits) &&
        read_numbers(dataset, ROUNDING_MARK, *h5.native_int, &marked, 1) == 1 && marked == (int)keep_bits &&
        learn_exact(ruling, dataset))
        ruling->rounding.keep_bits = keep_bits;
    ruling->rounding.changed = &ruling->changed;
}
