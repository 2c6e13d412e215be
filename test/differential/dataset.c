#include "dataset.h"

#include "own_filters.h"
#include "plugins.h"
#include "story.h"
#include "types.h"

/* These keep a sequence to milliseconds. The large size reaches the codecs' fast paths and the threads. */
enum { SMALL_ELEMENTS = 700, LARGE_BYTES = 400000, MAX_CHUNKS = 64, SZIP_BLOCK_ELEMENTS = 8 };

/* A huge dataset takes as long as dozens of others, and longer if its elements or its rows are small. */
enum { HUGE_BYTES = 1200000, HUGE_LEAST_ELEMENT_BYTES = 8, HUGE_MOST_DIMENSIONS = 2 };

/* Filters that look at the type, and so must come first. */
enum typed_filter { NO_TYPED_FILTER, SZIP, NBIT, SCALE_OFFSET };

hsize_t product(int count, const hsize_t *factors)
{
    hsize_t result = 1;

    for (int i = 0; i < count; i++)
        result *= factors[i];
    return result;
}

size_t dataset_most_bytes(const struct dataset *dataset)
{
    return product(dataset->dimensions, dataset->limit) * H5Tget_size(dataset->type);
}

bool dataset_is_one_chunk(const struct dataset *dataset)
{
    return memcmp(dataset->limit, dataset->chunk, dataset->dimensions * sizeof *dataset->chunk) == 0;
}

bool dataset_is_rounded(const struct dataset *dataset)
{
    return dataset->rule.keep_bits > 0 && H5Tget_class(dataset->type) == H5T_FLOAT;
}

bool dataset_is_altered(const struct dataset *dataset)
{
    return dataset->plain || dataset->rule.pipeline || *dataset->rule.chunk || dataset_is_rounded(dataset);
}

static hsize_t count_chunks(const struct dataset *dataset)
{
    hsize_t chunks = 1;

    for (int d = 0; d < dataset->dimensions; d++)
        chunks *= (dataset->limit[d] + dataset->chunk[d] - 1) / dataset->chunk[d];
    return chunks;
}

static void draw_limit_and_chunk(struct dataset *dataset, struct dice *dice, bool large)
{
    static const int usual_dimensions[] = {1, 1, 2, 2, 2, 3, 3, 4, 5, H5S_MAX_RANK};
    int dimensions = dice_one_in(dice, 10) ? (int)dice_between(dice, 6, 31) : PICK(dice, usual_dimensions);
    hsize_t *limit = dataset->limit, *chunk = dataset->chunk;
    hsize_t elements = large ? LARGE_BYTES / H5Tget_size(dataset->type) : SMALL_ELEMENTS;
    bool one_chunk = dice_one_in(dice, 10);

    if (dataset->huge && dimensions > HUGE_MOST_DIMENSIONS)
        dimensions = HUGE_MOST_DIMENSIONS;
    dataset->dimensions = dimensions;
    for (int d = 0; d < dimensions; d++)
        limit[d] = 1;
    elements = dataset->huge ? HUGE_BYTES / H5Tget_size(dataset->type)
                             : dice_between(dice, elements / 20, elements) / 2;
    while (product(dimensions, limit) < elements) {
        hsize_t *length = &limit[dice_below(dice, dimensions)];

        *length += dice_between(dice, 1, *length);
    }
    for (int d = 0; d < dimensions; d++) {
        hsize_t share = (limit[d] + 3) / dice_between(dice, 1, 4) / 2;

        chunk[d] = dice_one_in(dice, 2) && share > 0 ? share : dice_between(dice, 1, limit[d]);
        if (one_chunk || chunk[d] > limit[d])
            chunk[d] = limit[d];
    }
    while (count_chunks(dataset) > MAX_CHUNKS) {
        uint64_t d = dice_below(dice, dimensions);

        chunk[d] = dice_between(dice, chunk[d], limit[d]);
    }
}

/* With the newer file formats, the number of unlimited dimensions chooses the chunk index. */
static void draw_extent(struct dataset *dataset, struct dice *dice)
{
    enum { FIXED, BOUNDED, ONE_UNLIMITED, MANY_UNLIMITED, KINDS } kind = dice_below(dice, KINDS);
    int growing = (int)dice_below(dice, dataset->dimensions);

    if (dataset->contiguous)
        kind = FIXED;
    for (int d = 0; d < dataset->dimensions; d++) {
        bool unlimited = kind == MANY_UNLIMITED ? d == growing || !dice_one_in(dice, 4)
                                                : kind == ONE_UNLIMITED && d == growing;
        hsize_t limit = dataset->limit[d];

        dataset->maximum[d] = unlimited ? H5S_UNLIMITED : limit;
        dataset->extent[d] =
            kind != FIXED && d == growing && !dataset->huge ? dice_between(dice, !unlimited, limit) : limit;
    }
}

static void draw_fill(struct dataset *dataset, struct dice *dice, hid_t creation)
{
    const H5D_alloc_time_t allocation_times[] = {H5D_ALLOC_TIME_DEFAULT, H5D_ALLOC_TIME_DEFAULT,
                                                 H5D_ALLOC_TIME_EARLY, H5D_ALLOC_TIME_LATE,
                                                 H5D_ALLOC_TIME_INCR};
    const H5D_fill_time_t fill_times[] = {H5D_FILL_TIME_IFSET, H5D_FILL_TIME_IFSET, H5D_FILL_TIME_ALLOC,
                                          H5D_FILL_TIME_NEVER};
    H5D_alloc_time_t allocation_time = PICK(dice, allocation_times);
    H5D_fill_time_t fill_time = PICK(dice, fill_times);

    /* A fill value that is never to be written shows in some chunks only, by when they were allocated. */
    dataset->never_filled = fill_time == H5D_FILL_TIME_NEVER;
    bool has_value = !dataset->never_filled && dice_one_in(dice, 2);
    MUST(H5Pset_alloc_time(creation, allocation_time));
    MUST(H5Pset_fill_time(creation, fill_time));
    if (has_value) {
        unsigned char *value = types_draw_values(dice, dataset->type, 1);

        MUST(H5Pset_fill_value(creation, dataset->type, value));
        free(value);
    }
    story_tell("      allocation time %d, fill time %d, fill value %d", allocation_time, fill_time,
               has_value);
}

static hid_t draw_type_for(struct dice *dice, enum typed_filter filter)
{
    if (filter == NO_TYPED_FILTER)
        return types_draw(dice);
    if (filter == SZIP)
        return types_draw_number(dice);

    /*
     * Integers only: a lossy filter's result depends on how often a chunk was rewritten. They have bits to
     * spare, since HDF5 1.14.6 cannot read back a scale-offset chunk that needs the full width. Without the
     * offset HDF5 would merely swap the bytes of a type of the other order, and leave spare bits set.
     */
    hid_t type = types_draw_integer(dice);
    size_t bits = 8 * H5Tget_size(type);
    size_t precision = dice_between(dice, bits / 2 + 1, bits - 3);

    /*
     * From 1.14, H5T__conv_f_i() rounds the size of its work buffer down: for a 32-bit float and an integer
     * of 33 to 39 bits it works past the end, and a negative value depends on what the heap holds there.
     */
    MUST(H5Tset_precision(type, precision > 32 && precision < 40 ? 40 : precision));
    MUST(H5Tset_offset(type, 1));
    return type;
}

static void add_filter(struct dataset *dataset, struct dice *dice, H5Z_filter_t filter)
{
    static const unsigned lz4_block_bytes[] = {0, 0, 50, 1024, 1 << 20};
    unsigned flags = dice_one_in(dice, 2) ? H5Z_FLAG_OPTIONAL : H5Z_FLAG_MANDATORY;
    unsigned parameter = filter == FILTER_LZ4 ? PICK(dice, lz4_block_bytes) : dice_below(dice, 10);
    hid_t creation = dataset->creation;

    story_tell("      filter %d, parameter %u", filter, parameter);
    if (filter == H5Z_FILTER_SHUFFLE) {
        MUST(H5Pset_shuffle(creation));
    } else if (filter == H5Z_FILTER_FLETCHER32) {
        MUST(H5Pset_fletcher32(creation));
    } else if (filter == H5Z_FILTER_DEFLATE) {
        MUST(H5Pset_deflate(creation, parameter));
        dataset->deflated = true;
    } else if (filter == FILTER_LZ4 || filter == FILTER_ZSTD) {
        MUST(H5Pset_filter(creation, filter, flags, !dice_one_in(dice, 4), &parameter));
        dataset->bytes_are_hdf5s = false;
    } else {
        own_filters_add(creation, filter, parameter);
        dataset->lacks_codec = true;
    }
}

/* Half of the large datasets get the pipeline that most programs have. */
static void draw_pipeline(struct dataset *dataset, struct dice *dice, enum typed_filter typed)
{
    H5Z_filter_t filters[] = {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32,
                              FILTER_LZ4,         FILTER_ZSTD,        FILTER_TRAILER,
                              FILTER_RESTLESS,    FILTER_PICKY,       FILTER_PICKY_SAME_SIZE};
    enum { STANDARD_FILTERS = 5 };
    size_t choices = dice_one_in(dice, 3) ? COUNT_OF(filters) : STANDARD_FILTERS;
    size_t count = dice_between(dice, typed == NO_TYPED_FILTER, typed == NO_TYPED_FILTER ? 4 : 2);
    bool usual_order = dice_one_in(dice, 4), declines = typed == SZIP, sizes_vary = typed != NO_TYPED_FILTER;

    if (dataset_most_bytes(dataset) >= LARGE_BYTES / 20 && typed == NO_TYPED_FILTER && dice_one_in(dice, 2)) {
        usual_order = true;
        count = 2;
    }
    story_tell("      typed filter %d", typed);
    dataset->lacks_codec = dataset->has_typed_filter = typed != NO_TYPED_FILTER;
    dataset->is_gzip = typed == NO_TYPED_FILTER;
    if (typed == SZIP)
        MUST(H5Pset_szip(dataset->creation, H5_SZIP_NN_OPTION_MASK, SZIP_BLOCK_ELEMENTS));
    else if (typed == NBIT)
        MUST(H5Pset_nbit(dataset->creation));
    else if (typed == SCALE_OFFSET)
        MUST(H5Pset_scaleoffset(dataset->creation, H5Z_SO_INT, H5Z_SO_INT_MINBITS_DEFAULT));
    for (size_t i = 0; i < count; i++) {
        size_t pick = usual_order ? i : dice_between(dice, i, choices - 1);
        H5Z_filter_t filter = filters[pick];

        filters[pick] = filters[i];
        dataset->is_gzip &= filter == H5Z_FILTER_DEFLATE || (filter == H5Z_FILTER_SHUFFLE && i == 0);
        add_filter(dataset, dice, filter);
        declines |= filter == FILTER_PICKY || filter == FILTER_PICKY_SAME_SIZE;
        sizes_vary |= filter == H5Z_FILTER_DEFLATE || filter == FILTER_LZ4 || filter == FILTER_ZSTD ||
                      filter == FILTER_PICKY_SAME_SIZE;
    }
    dataset->hdf5_may_rewrite = !(declines && (sizes_vary || dataset->edges_unfiltered));
}

static void draw_filters(struct dataset *dataset, struct dice *dice, enum typed_filter typed)
{
    /* Parallel HDF5 1.10 fills such chunks with filtered bytes, in a dataset that h5sluice did not create. */
    dataset->edges_unfiltered = dice_one_in(dice, 6) && H5_VERSION_GE(1, 14, 0);
    draw_pipeline(dataset, dice, typed);
    if (dataset->edges_unfiltered) {
        story_tell("      edge chunks are unfiltered");
        MUST(H5Pset_chunk_opts(dataset->creation, H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS));

        /* Serial HDF5 writes such a chunk in place, and the rest of it is whatever the disk held. */
        dataset->hdf5_may_rewrite &= !dataset->never_filled;
    }
}

static void leave_plain(struct dataset *dataset)
{
    story_tell("      no filter, contiguous %d, huge %d", dataset->contiguous, dataset->huge);
    dataset->bytes_are_hdf5s = false;
    dataset->hdf5_may_rewrite = true;
    if (dataset->contiguous)
        MUST(H5Pset_layout(dataset->creation, H5D_CONTIGUOUS));
}

void dataset_draw(struct dataset *dataset, struct dice *dice, unsigned index, bool plain, bool serial)
{
    enum typed_filter typed = dice_one_in(dice, 5) ? dice_between(dice, SZIP, SCALE_OFFSET) : NO_TYPED_FILTER;

    *dataset = (struct dataset){.name = {'d', (char)('0' + index)}, .type = draw_type_for(dice, typed)};
    dataset->plain = plain;
    dataset->contiguous = plain && dice_one_in(dice, 2);
    dataset->huge = (plain || serial) && H5Tget_size(dataset->type) >= HUGE_LEAST_ELEMENT_BYTES &&
                    dice_one_in(dice, serial ? 6 : 50);
    draw_limit_and_chunk(dataset, dice, dice_one_in(dice, serial ? 15 : 40));
    draw_extent(dataset, dice);
    if (typed == SZIP && product(dataset->dimensions, dataset->chunk) < SZIP_BLOCK_ELEMENTS)
        typed = NO_TYPED_FILTER;
    story_tell("dataset %s: class %d, %zu bytes", dataset->name, H5Tget_class(dataset->type),
               H5Tget_size(dataset->type));
    story_tell_sizes("extent", dataset->dimensions, dataset->extent);
    story_tell_sizes("maximum", dataset->dimensions, dataset->maximum);
    story_tell_sizes("chunk", dataset->dimensions, dataset->chunk);

    hid_t packed = types_packed(dataset->type);
    dataset->bytes_are_hdf5s = H5Tget_size(packed) == H5Tget_size(dataset->type);
    H5Tclose(packed);

    dataset->unfiltered_creation = MUST(H5Pcreate(H5P_DATASET_CREATE));
    MUST(H5Pset_chunk(dataset->unfiltered_creation, dataset->dimensions, dataset->chunk));
    draw_fill(dataset, dice, dataset->unfiltered_creation);
    dataset->creation = MUST(H5Pcopy(dataset->unfiltered_creation));
    if (plain)
        leave_plain(dataset);
    else
        draw_filters(dataset, dice, typed);

    /* Under late allocation HDF5 1.10.8 leaves the part of an unfiltered chunk beyond the extent unfilled. */
    MUST(H5Pset_alloc_time(dataset->unfiltered_creation, H5D_ALLOC_TIME_INCR));
}

struct dataset dataset_copy(const struct dataset *dataset, unsigned number)
{
    struct dataset copy = *dataset;

    snprintf(copy.name + 2, sizeof copy.name - 2, ".%u", number);
    copy.type = MUST(H5Tcopy(dataset->type));
    copy.creation = MUST(H5Pcopy(dataset->creation));
    copy.unfiltered_creation = MUST(H5Pcopy(dataset->unfiltered_creation));
    return copy;
}

void dataset_release(struct dataset *dataset)
{
    H5Tclose(dataset->type);
    H5Pclose(dataset->creation);
    H5Pclose(dataset->unfiltered_creation);
}

hid_t dataset_create(const struct dataset *dataset, hid_t file, hid_t creation)
{
    hid_t space = MUST(H5Screate_simple(dataset->dimensions, dataset->extent, dataset->maximum));
    hid_t handle =
        MUST(H5Dcreate2(file, dataset->name, dataset->type, space, H5P_DEFAULT, creation, H5P_DEFAULT));

    H5Sclose(space);
    return handle;
}

hid_t dataset_create_twin(const struct dataset *dataset)
{
    hid_t access = MUST(H5Pcreate(H5P_FILE_ACCESS)), creation = MUST(H5Pcopy(dataset->creation));

    MUST(H5Pset_fapl_core(access, 1 << 16, false));
    MUST(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR));
    setenv("H5SLUICE_DISABLE", "1", true);
    hid_t file = MUST(H5Fcreate("twin", H5F_ACC_TRUNC, H5P_DEFAULT, access));
    hid_t handle = dataset_create(dataset, file, creation);

    unsetenv("H5SLUICE_DISABLE");
    H5Fclose(file);
    H5Pclose(creation);
    H5Pclose(access);
    return handle;
}

unsigned char *dataset_read_chunk(hid_t handle, const hsize_t *corner, size_t *bytes, uint32_t *mask)
{
    hsize_t stored_bytes = 0;

    H5E_BEGIN_TRY
    H5Dget_chunk_storage_size(handle, corner, &stored_bytes);
    H5E_END_TRY
    if (stored_bytes == 0)
        return NULL;
    unsigned char *stored = allocate(*bytes = stored_bytes);
    MUST(read_chunk(handle, corner, mask, stored, stored_bytes));
    return stored;
}
