/* The values that the benchmark writes: a built-in field or a user's dataset, as one run of elements. */
#ifndef TOOLS_BENCH_SOURCE_H
#define TOOLS_BENCH_SOURCE_H

#include <hdf5.h>
#include <stddef.h>

enum field { FIELD_NOISY, FIELD_SMOOTH, FIELD_SPARSE, FIELD_CONSTANT, FIELD_INTEGER, FIELDS };

extern const char *const field_names[FIELDS];

struct source {
    hid_t type;
    size_t element_bytes;
    hsize_t elements;
    hsize_t row;   /* elements along the fastest dimension of the original */
    float missing; /* its _FillValue, or NAN */
    unsigned char *values;
};

void source_generate(struct source *source, enum field field);

/* Collective. Reads the dataset, or the start of a very large one. Ends the job if it cannot be used. */
void source_read(struct source *source, const char *file_name, const char *dataset_name);

/* Copies `count` elements from `first` onwards, starting over at the end of the source. */
void source_copy(const struct source *source, hsize_t first, hsize_t count, unsigned char *to);

void source_free(struct source *source);

#endif
