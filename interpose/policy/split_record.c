#include "interpose/policy/split_record.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define BEFORE_OWN "h5sluice: chunks of "
#define BEFORE_STORED " are stored as "

struct record {
    unsigned dimensions;
    uint64_t own[MAX_DIMENSIONS];
    uint64_t stored[MAX_DIMENSIONS];
};

static char *print_shape(char *out, const char *before, const uint64_t *shape, unsigned dimensions)
{
    out = stpcpy(out, before);
    for (unsigned d = 0; d < dimensions; d++)
        out += snprintf(out, sizeof "x18446744073709551615", "%s%" PRIu64, d ? "x" : "", shape[d]);
    return out;
}

bool split_record_write(hid_t dataset, const struct chunking *stored, const uint64_t *own_chunk)
{
    char comment[SPLIT_RECORD_BYTES];
    char *end = print_shape(comment, BEFORE_OWN, own_chunk, stored->dimensions);

    end = print_shape(end, BEFORE_STORED, stored->chunk, stored->dimensions);
    memcpy(end, "\n", sizeof "\n");
    return h5.Oset_comment(dataset, comment) >= 0;
}

static bool take_words(const char **text, const char *words)
{
    const bool found = strncmp(*text, words, strlen(words)) == 0;

    if (found)
        *text += strlen(words);
    return found;
}

/* Positive, with no sign, space or leading zero. */
static bool take_number(const char **text, uint64_t *number)
{
    if (**text == '0')
        return false;
    for (*number = 0; '0' <= **text && **text <= '9'; ++*text) {
        if (*number >= UINT64_MAX / 10)
            return false;
        *number = *number * 10 + (uint64_t)(**text - '0');
    }
    return *number > 0;
}

/* The number of dimensions, or 0. */
static unsigned take_shape(const char **text, const char *before, uint64_t *shape)
{
    unsigned dimensions = 0;

    for (; take_words(text, dimensions ? "x" : before); dimensions++)
        if (dimensions == MAX_DIMENSIONS || !take_number(text, &shape[dimensions]))
            return 0;
    return dimensions;
}

static size_t parse(const char *comment, struct record *record)
{
    const char *text = comment;

    record->dimensions = take_shape(&text, BEFORE_OWN, record->own);
    const bool sound = record->dimensions > 0 &&
                       take_shape(&text, BEFORE_STORED, record->stored) == record->dimensions &&
                       take_words(&text, "\n");
    return sound ? (size_t)(text - comment) : 0;
}

size_t split_record_length(const char *comment)
{
    struct record record;
    return parse(comment, &record);
}

/* False unless the dataset is chunked and filtered. */
static bool read_chunking(const struct real_hdf5 *table, hid_t dataset, struct chunking *chunking)
{
    const hid_t list = table->Dget_create_plist(dataset);
    const hid_t space = table->Dget_space(dataset);
    const hid_t type = table->Dget_type(dataset);
    const int dimensions = table->Sget_simple_extent_dims(space, NULL, chunking->max_extent);

    chunking->dimensions = (unsigned)dimensions;
    chunking->element_bytes = table->Tget_size(type);
    const bool read = dimensions > 0 && chunking->element_bytes > 0 && table->Pget_nfilters(list) > 0 &&
                      table->Pget_chunk(list, MAX_DIMENSIONS, chunking->chunk) == dimensions;
    table->Idec_ref(type);
    table->Idec_ref(space);
    table->Idec_ref(list);
    return read;
}

/* A tool may have copied the comment to a dataset that it stores in another way. */
bool split_record_read(const struct real_hdf5 *table, hid_t dataset, struct chunking *own)
{
    char comment[SPLIT_RECORD_BYTES] = "";
    struct record record;

    if (table->Oget_comment(dataset, comment, sizeof comment - 1) <= 0 || !parse(comment, &record) ||
        !read_chunking(table, dataset, own) || own->dimensions != record.dimensions)
        return false;

    const uint64_t stored_bytes = chunk_shape_bytes(own);
    for (unsigned d = 0; d < record.dimensions; d++) {
        if (record.stored[d] != own->chunk[d] || record.own[d] < record.stored[d] ||
            record.own[d] > own->max_extent[d])
            return false;
        own->chunk[d] = record.own[d];
    }
    return stored_bytes < chunk_shape_bytes(own) && chunk_shape_bytes(own) <= PTRDIFF_MAX;
}
