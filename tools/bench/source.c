#include "tools/bench/source.h"

#include "support/numbers.h"
#include "support/text.h"
#include "tools/bench/job.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A built-in field is 32 MiB: planes of 256 x 256 values of four bytes. */
enum { FIELD_SIDE = 256, FIELD_PLANES = 128 };

/* Every rank holds the source, so a larger input is sampled from its start. */
#define MAX_INPUT_BYTES (128 * MIB)

const char *const field_names[FIELDS] = {"noisy", "smooth", "sparse", "constant", "integer"};

/* `wave` is smooth, in -2 to 2; `noise` is uniform, in 0 to 1. */
static void store_value(enum field field, double wave, double noise, unsigned char *to)
{
    const double values[FIELDS] = {
        [FIELD_NOISY] = 8 * wave + noise,
        [FIELD_SMOOTH] = 280 + 8 * wave,
        [FIELD_SPARSE] = wave > 1 ? (wave - 1) * noise : 0,
        [FIELD_CONSTANT] = 273.15,
        [FIELD_INTEGER] = 2000 + 500 * wave + 16 * noise,
    };
    float real = (float)values[field];
    int32_t whole = (int32_t)values[field];
    memcpy(to, field == FIELD_INTEGER ? (void *)&whole : (void *)&real, sizeof real);
}

void source_generate(struct source *source, enum field field)
{
    source->type = CHECKED(H5Tcopy(field == FIELD_INTEGER ? H5T_NATIVE_INT32 : H5T_NATIVE_FLOAT));
    source->element_bytes = sizeof(float);
    source->elements = (hsize_t)FIELD_PLANES * FIELD_SIDE * FIELD_SIDE;
    source->row = FIELD_SIDE;
    source->missing = NAN;
    source->values = job_allocate(source->elements, source->element_bytes);

    size_t index = 0;
    for (int z = 0; z < FIELD_PLANES; z++) {
        double along_x[FIELD_SIDE];
        for (int x = 0; x < FIELD_SIDE; x++)
            along_x[x] = sin(0.043 * x + 0.11 * z);
        for (int y = 0; y < FIELD_SIDE; y++) {
            double scale = cos(0.031 * y - 0.07 * z);
            double shift = sin(0.019 * y + 0.05 * z);
            for (int x = 0; x < FIELD_SIDE; x++, index++)
                store_value(field, along_x[x] * scale + shift, (double)(hash_mix(0, index) >> 11) * 0x1p-53,
                            source->values + index * source->element_bytes);
        }
    }
}

/* Why HDF5 could not open the file. */
static const char *file_problem(const char *file_name)
{
    struct stat status;
    if (stat(file_name, &status) == 0 && S_ISDIR(status.st_mode))
        return strerror(EISDIR);
    FILE *file = fopen(file_name, "rb");
    if (!file)
        return strerror(errno);
    char magic[4] = "";
    bool classic = fread(magic, 1, 3, file) == 3 && strcmp(magic, "CDF") == 0;
    fclose(file);
    return classic ? "it is classic netCDF; convert it with \"nccopy -k nc4 IN OUT\""
                   : "it is not HDF5 or netCDF-4, or it is damaged or open for writing";
}

/* Closes `type`. H5Tdetect_class() would miss a variable-length string inside an array. */
static bool has_fixed_size(hid_t type)
{
    const H5T_class_t kind = H5Tget_class(type);
    bool fixed = kind != H5T_VLEN && kind != H5T_REFERENCE && H5Tis_variable_str(type) == 0;
    if (kind == H5T_ARRAY)
        fixed = has_fixed_size(H5Tget_super(type));
    for (int member = kind == H5T_COMPOUND ? H5Tget_nmembers(type) : 0; fixed && member-- > 0;)
        fixed = has_fixed_size(H5Tget_member_type(type, (unsigned)member));
    H5Tclose(type);
    return fixed;
}

/* Selects the longest box at the start of `space` that has at most `limit` elements, and gives its shape. */
static hid_t select_start(hid_t space, hsize_t limit)
{
    const hsize_t origin[H5S_MAX_RANK] = {0};
    hsize_t count[H5S_MAX_RANK];
    int rank = (int)CHECKED(H5Sget_simple_extent_dims(space, count, NULL));
    for (int d = rank - 1; d >= 0; d--) {
        count[d] = larger(smaller(count[d], limit), 1);
        limit /= count[d];
    }
    CHECKED(H5Sselect_hyperslab(space, H5S_SELECT_SET, origin, NULL, count, NULL));
    return CHECKED(H5Screate_simple(rank, count, NULL));
}

static hsize_t row_length(hid_t space)
{
    hsize_t extent[H5S_MAX_RANK];
    return extent[CHECKED(H5Sget_simple_extent_dims(space, extent, NULL)) - 1];
}

static float missing_value(hid_t dataset)
{
    float value = NAN;
    hid_t attribute = H5Aopen(dataset, "_FillValue", H5P_DEFAULT);
    hid_t space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == 1)
        H5Aread(attribute, H5T_NATIVE_FLOAT, &value);
    H5Sclose(space);
    H5Aclose(attribute);
    return value;
}

void source_read(struct source *source, const char *file_name, const char *dataset_name)
{
    const struct text_word file_word = text_word(file_name);
    const struct text_word dataset_word = text_word(dataset_name);
    H5E_auto2_t print_errors;
    void *error_stream;
    H5Eget_auto2(H5E_DEFAULT, &print_errors, &error_stream);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);

    hid_t file = H5Fopen(file_name, H5F_ACC_RDONLY, H5P_DEFAULT);
    job_require(file >= 0, EXIT_USAGE, "cannot open %s: %s", file_word.text,
                file < 0 ? file_problem(file_name) : "");
    hid_t dataset = H5Dopen2(file, dataset_name, H5P_DEFAULT);
    job_require(dataset >= 0, EXIT_USAGE, "%s has no dataset %s; \"h5ls -r\" lists them", file_word.text,
                dataset_word.text);
    hid_t type = CHECKED(H5Dget_type(dataset));
    job_require(has_fixed_size(H5Tcopy(type)), EXIT_USAGE,
                "%s holds variable-length values or references, which h5sluice leaves to HDF5",
                dataset_word.text);
    hid_t space = CHECKED(H5Dget_space(dataset));
    job_require(H5Sget_simple_extent_npoints(space) > 1, EXIT_USAGE, "%s is not an array of several values",
                dataset_word.text);

    source->type = CHECKED(H5Tcopy(type));
    source->element_bytes = H5Tget_size(type);
    hid_t sample = select_start(space, MAX_INPUT_BYTES / source->element_bytes);
    source->elements = (hsize_t)H5Sget_simple_extent_npoints(sample);
    source->row = row_length(sample);
    source->missing = missing_value(dataset);
    source->values = job_allocate(source->elements, source->element_bytes);
    job_require(H5Dread(dataset, type, sample, space, H5P_DEFAULT, source->values) >= 0, EXIT_USAGE,
                "cannot read %s: it is damaged, or needs a filter that is not in HDF5_PLUGIN_PATH",
                dataset_word.text);

    H5Sclose(sample);
    H5Sclose(space);
    H5Tclose(type);
    H5Dclose(dataset);
    H5Fclose(file);
    H5Eset_auto2(H5E_DEFAULT, print_errors, error_stream);
}

void source_copy(const struct source *source, hsize_t first, hsize_t count, unsigned char *to)
{
    for (first %= source->elements; count > 0; first = 0) {
        hsize_t run = smaller(count, source->elements - first);
        to = mempcpy(to, source->values + first * source->element_bytes, run * source->element_bytes);
        count -= run;
    }
}

void source_free(struct source *source)
{
    H5Tclose(source->type);
    free(source->values);
}
