#include "compare.h"

#include "bypass.h"
#include "story.h"
#include "types.h"

unsigned long compared_chunks, own_serial_chunks;

static void compare_bytes(const char *what, const unsigned char *got, const unsigned char *expected,
                          size_t bytes)
{
    size_t wrong = 0, first = 0;

    for (size_t i = 0; i < bytes; i++)
        if (got[i] != expected[i] && wrong++ == 0)
            first = i;
    if (wrong > 0)
        story_fail("%s: %zu of %zu bytes differ; byte %zu is %#x, not %#x", what, wrong, bytes, first,
                   got[first], expected[first]);
}

void compare_read(struct sequence *sequence, int rank, const unsigned char *result, size_t bytes)
{
    const int player = sequence->serial ? 0 : rank;
    FILE **reads = &sequence->reads[player];

    if (!*reads) {
        char path[PATH_MAX + 32];

        snprintf(path, sizeof path, "%s.reads.%d", sequence->path, player);
        *reads = fopen(path, is_reference(sequence) ? "rb" : "wb");
        EXPECT(*reads);
    }
    if (!is_reference(sequence)) {
        EXPECT(fwrite(result, 1, bytes, *reads) == bytes);
        return;
    }
    unsigned char *got = allocate(bytes);
    EXPECT(fread(got, 1, bytes, *reads) == bytes);
    compare_bytes("a read", got, result, bytes);
    free(got);
}

void compare_box(struct sequence *sequence, int rank, const struct dataset *dataset, hid_t handle,
                 const struct box *box)
{
    const hid_t type = types_packed(dataset->type);
    const size_t bytes = box->elements * H5Tget_size(type);
    unsigned char *values = allocate(bytes);

    MUST(REACH(H5Dread)(handle, type, box->memory_space, box->file_space, H5P_DEFAULT, values));
    compare_read(sequence, rank, values, bytes);
    free(values);
    H5Tclose(type);
}

static unsigned char *read_all(const struct dataset *dataset, hid_t handle, hid_t type)
{
    unsigned char *values = allocate(product(dataset->dimensions, dataset->extent) * H5Tget_size(type));

    if (H5Dread(handle, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0)
        story_fail("%s cannot be read", dataset->name);
    return values;
}

static bool next_corner(const struct dataset *dataset, hsize_t *corner)
{
    for (int d = dataset->dimensions; d-- > 0; corner[d] = 0)
        if ((corner[d] += dataset->chunk[d]) < dataset->extent[d])
            return true;
    return false;
}

static bool is_edge(const struct dataset *dataset, const hsize_t *corner)
{
    for (int d = 0; d < dataset->dimensions; d++)
        if (corner[d] + dataset->chunk[d] > dataset->extent[d])
            return true;
    return false;
}

/*
 * With `must_agree`, each chunk that `handle` stores must be what serial HDF5 stores when it is given the
 * same values. Otherwise those that differ are counted.
 */
static void compare_chunks(const struct dataset *dataset, hid_t handle, const unsigned char *values,
                           bool must_agree)
{
    hid_t twin = dataset_create_twin(dataset);
    hsize_t corner[H5S_MAX_RANK] = {0};

    MUST(H5Dwrite(twin, dataset->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
    MUST(H5Dflush(twin));
    do {
        size_t got_bytes = 0, expected_bytes = 0;
        uint32_t got_mask = 0, expected_mask = 0;
        unsigned char *got = dataset_read_chunk(handle, corner, &got_bytes, &got_mask);
        unsigned char *expected = dataset_read_chunk(twin, corner, &expected_bytes, &expected_mask);

        /* The mask of an unfiltered edge chunk means nothing, and HDF5's early allocation may set it. */
        bool same_mask = got_mask == expected_mask || (dataset->edges_unfiltered && is_edge(dataset, corner));
        if (!must_agree)
            own_serial_chunks +=
                got && (got_bytes != expected_bytes || memcmp(got, expected, got_bytes) != 0);
        else if (got && (got_bytes != expected_bytes || !same_mask))
            story_fail("a chunk of %s has %zu bytes and mask %#x, not %zu and %#x", dataset->name, got_bytes,
                       got_mask, expected_bytes, expected_mask);
        else if (got)
            compare_bytes("a stored chunk", got, expected, got_bytes);
        compared_chunks += got && must_agree;
        free(got);
        free(expected);
    } while (next_corner(dataset, corner));
    MUST(H5Dclose(twin));
}

static bool has_filters(hid_t handle)
{
    hid_t creation = MUST(H5Dget_create_plist(handle));
    int count = MUST(H5Pget_nfilters(creation));

    H5Pclose(creation);
    return count > 0;
}

static bool has_only_zlibs_bytes(const struct sequence *sequence, const struct dataset *dataset)
{
    const struct rule *rule = &dataset->rule;

    if (!dataset->deflated || rule->disable || sequence->alone)
        return true;
    return !sequence->recovered && (rule->deflate ? strcmp(rule->deflate, "zlib") == 0 : sequence->only_zlib);
}

static void compare_dataset(const struct sequence *sequence, unsigned index, hid_t handle)
{
    const struct dataset *dataset = &sequence->datasets[index];
    hid_t space = MUST(H5Dget_space(handle)), type = types_packed(dataset->type);
    hsize_t extent[H5S_MAX_RANK], elements = product(dataset->dimensions, dataset->extent);

    story_tell("compare %s", dataset->name);
    if (dataset->plain && !has_filters(handle))
        story_fail("%s is not compressed", dataset->name);
    MUST(H5Sget_simple_extent_dims(space, extent, NULL));
    if (memcmp(extent, dataset->extent, dataset->dimensions * sizeof *extent) != 0) {
        story_fail("%s has the wrong extent", dataset->name);
    } else if (elements > 0) {
        const bool must_agree = has_only_zlibs_bytes(sequence, dataset);
        unsigned char *got = read_all(dataset, handle, type);
        unsigned char *expected = read_all(dataset, sequence->handles[index][0], type);

        compare_bytes(dataset->name, got, expected, elements * H5Tget_size(type));
        if (dataset->bytes_are_hdf5s && !dataset->rule.pipeline && !*dataset->rule.chunk &&
            (must_agree || sequence->all_serial))
            compare_chunks(dataset, handle, expected, must_agree);
        free(got);
        free(expected);
    }
    H5Tclose(type);
    H5Sclose(space);
}

void compare_files(const struct sequence *sequence)
{
    hid_t file = MUST(H5Fopen(sequence->path, H5F_ACC_RDONLY, H5P_DEFAULT));

    for (unsigned i = 0; i < sequence->dataset_count; i++) {
        hid_t handle = MUST(H5Dopen2(file, sequence->datasets[i].name, H5P_DEFAULT));

        compare_dataset(sequence, i, handle);
        MUST(H5Dclose(handle));
    }
    crowd_compare(&sequence->crowd, file);
    MUST(H5Fclose(file));
}
