#include "aggregation/engine/dataset.h"

#include "aggregation/engine/compress_pipeline.h"
#include "support/numbers.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* The most parameters that H5Pget_filter2() gives out in one call. */
enum { MAX_FILTER_VALUES = 256 };

enum { MOST_MET_BYTES = 1 << 20 };

static bool holds_variable(hid_t type)
{
    bool variable = dataset_type_is_variable(type);
    real_hdf5_release(type);
    return variable;
}

/* H5Tdetect_class() would miss a variable-length string inside an array. */
bool dataset_type_is_variable(hid_t type)
{
    switch (h5.Tget_class(type)) {
    case H5T_VLEN:
    case H5T_REFERENCE:
        return true;
    case H5T_STRING:
        return h5.Tis_variable_str(type) != 0;
    case H5T_ARRAY:
        return holds_variable(h5.Tget_super(type));
    case H5T_COMPOUND:
        for (int member = h5.Tget_nmembers(type); member-- > 0;)
            if (holds_variable(h5.Tget_member_type(type, (unsigned)member)))
                return true;
        return false;
    default:
        return false;
    }
}

enum deflate_mode dataset_deflate_mode(const struct dataset *dataset)
{
    return dataset->ruling ? dataset->ruling->settings.deflate : dataset->file->settings.deflate;
}

static const struct compress_request *compress_request_of(const struct dataset *dataset)
{
    return dataset->ruling ? &dataset->ruling->settings.compress : &dataset->file->settings.compress;
}

bool dataset_is_set_to_defer(const struct dataset *dataset)
{
    return dataset->ruling ? dataset->ruling->settings.defer : dataset->file->settings.defer;
}

const struct rounding *dataset_rounding(const struct dataset *dataset)
{
    return dataset->ruling && dataset->ruling->rounding.keep_bits > 0 ? &dataset->ruling->rounding : NULL;
}

static bool read_extent(struct dataset *dataset, struct failure *failure)
{
    hid_t space = h5.Dget_space(dataset->id);
    int status =
        space < 0 ? -1 : h5.Sget_simple_extent_dims(space, dataset->grid.extent, dataset->grid.max_extent);
    bool read = real_hdf5_check(status, "reading the dataset's extent", failure);

    real_hdf5_release(space);
    return read;
}

bool dataset_refresh(struct dataset *dataset, struct failure *failure)
{
    return read_extent(dataset, failure) && (grid_set_extent(&dataset->grid, dataset->grid.extent) ||
                                             FAILURE(failure, "the dataset has 2^64 chunks or more"));
}

bool dataset_refresh_for_read(struct dataset *dataset, struct failure *failure)
{
    const uint64_t last_change = dataset->file->last_change;

    /* 0 is also what a dataset has before its first refresh. */
    if (dataset->keeps_chunks && last_change != 0 && dataset->last_change == last_change)
        return true;
    if (!dataset_refresh(dataset, failure))
        return false;
    dataset->last_change = last_change;
    dataset->contents =
        grid_hash(&dataset->grid, hash_mix(hash_mix(0, last_change), dataset->address), dataset->grid.extent);
    return true;
}

/* As HDF5 counts them: whole chunks, one in a slot at most. */
uint64_t dataset_chunks_in_hdf5_cache(struct dataset *dataset)
{
    size_t slots = 0, bytes = 0;

    if (!dataset->grant.asked) {
        const hid_t list = h5.Dget_access_plist(dataset->id);
        h5.Pget_chunk_cache(list, &slots, &bytes, NULL);
        real_hdf5_release(list);
        const uint64_t chunks = smaller(slots, bytes / dataset->grid.chunk_bytes);
        dataset->grant = (struct cache_grant){true, chunks, chunks, 0};
    }
    return dataset->grant.chunks;
}

/* A bit for each chunk, up to a bound. It starts again when growth gives the chunks other numbers. */
bool dataset_meet_chunk(struct dataset *dataset, uint64_t chunk)
{
    struct buffer *met = &dataset->met;
    const size_t byte = chunk / CHAR_BIT % MOST_MET_BYTES;
    const unsigned bit = 1U << chunk % CHAR_BIT;
    uint64_t row_chunks = 1;

    for (unsigned d = 1; d < dataset->grid.dimensions; d++)
        row_chunks *= dataset->grid.chunks[d];
    if (row_chunks != dataset->met_row_chunks)
        buffer_free(met);
    dataset->met_row_chunks = row_chunks;

    const size_t known_bytes = met->capacity;
    if (byte >= known_bytes) {
        if (!buffer_reserve(met, 2 * byte + 1, known_bytes, NULL))
            return false;
        memset(met->bytes + known_bytes, 0, met->capacity - known_bytes);
    }
    const bool is_new = !(met->bytes[byte] & bit);
    met->bytes[byte] |= (unsigned char)bit;
    return is_new;
}

void dataset_grant_cache(struct dataset *dataset, uint64_t bytes)
{
    struct cache_grant *grant = &dataset->grant;

    dataset_chunks_in_hdf5_cache(dataset);
    if (grant->chunks_left > 0) {
        grant->chunks_left--;
        grant->bytes += bytes;
        dataset->file->engine->chunk_cache.granted_bytes += bytes;
    }
}

static bool read_shape(struct dataset *dataset, hid_t list, hid_t type, struct failure *failure)
{
    struct grid *grid = &dataset->grid;
    int dimensions = h5.Pget_chunk(list, MAX_DIMENSIONS, grid->chunk);
    if (!real_hdf5_check(dimensions, "reading the chunk shape", failure) || !read_extent(dataset, failure))
        return false;

    grid->dimensions = (unsigned)dimensions;
    grid->element_bytes = h5.Tget_size(type);
    grid->chunk_elements = 1;
    dataset->max_bytes = grid->element_bytes;
    for (unsigned d = 0; d < grid->dimensions; d++) {
        grid->chunk_elements = saturating_product(grid->chunk_elements, grid->chunk[d]);
        dataset->max_bytes = saturating_product(dataset->max_bytes, grid->max_extent[d]);
    }
    grid->chunk_bytes = saturating_product(grid->chunk_elements, grid->element_bytes);
    return true;
}

static const char *find_refusal(const struct dataset *dataset, hid_t type)
{
    if (dataset->ruling && dataset->ruling->settings.disable)
        return "disabled";
    if (dataset->filter_count == 0)
        return "unfiltered";
    if (dataset_type_is_variable(type))
        return "variable-length";
    if (dataset->max_bytes < dataset->file->settings.min_bytes)
        return "below-min-bytes";
    return dataset->grid.chunk_bytes > UINT32_MAX ? "chunk-too-large" : NULL;
}

/*
 * The parameters that HDF5 does not give out, as N-bit has for a wide compound. In the list's encoded form
 * they follow the `first` ones, as little-endian words. They are taken only if those occur once.
 */
static bool read_long_values(struct dataset *dataset, struct filter *filter, hid_t list, unsigned *first,
                             struct failure *failure)
{
    const size_t first_bytes = MAX_FILTER_VALUES * sizeof *first;
    const size_t all_bytes = filter->value_count * sizeof *first;
    size_t bytes = 0;
    char *image =
        real_hdf5_check(real_hdf5_encode_list(list, NULL, &bytes), "encoding the creation list", failure)
            ? failure_calloc(failure, bytes, 1)
            : NULL;
    const bool encoded = image && real_hdf5_check(real_hdf5_encode_list(list, image, &bytes),
                                                  "encoding the creation list", failure);

    for (size_t i = 0; i < MAX_FILTER_VALUES; i++)
        first[i] = htole32(first[i]);
    const char *start = encoded ? memmem(image, bytes, first, first_bytes) : NULL;
    const size_t left = start ? bytes - (size_t)(start - image) : 0;
    if (start && left >= all_bytes && !memmem(start + 1, left - 1, first, first_bytes)) {
        memcpy(filter->values, start, all_bytes);
        for (size_t i = 0; i < filter->value_count; i++)
            filter->values[i] = le32toh(filter->values[i]);
    } else if (encoded) {
        dataset->refusal = "too-many-filter-parameters";
    }
    free(image);
    return encoded;
}

static bool read_filter(struct dataset *dataset, hid_t list, unsigned index, struct failure *failure)
{
    struct filter *filter = &dataset->filters[index];
    unsigned values[MAX_FILTER_VALUES];

    filter->value_count = MAX_FILTER_VALUES;
    int id = h5.Pget_filter2(list, index, &filter->flags, &filter->value_count, values, 0, NULL, NULL);
    if (!real_hdf5_check(id, "reading the filter pipeline", failure))
        return false;
    filter->id = (unsigned)id;
    filter->values = arena_allocate(&dataset->arena, filter->value_count * sizeof *values, failure);
    if (!filter->values)
        return false;
    if (filter->value_count > MAX_FILTER_VALUES)
        return read_long_values(dataset, filter, list, values, failure);
    memcpy(filter->values, values, filter->value_count * sizeof *values);
    return true;
}

static bool read_pipeline(struct dataset *dataset, hid_t list, struct failure *failure)
{
    unsigned options = 0;

    h5.Pget_chunk_opts(list, &options);
    dataset->raw_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    dataset->pipeline = (struct pipeline){.deflate_mode = dataset_deflate_mode(dataset),
                                          .element_bytes = dataset->grid.element_bytes};
    for (unsigned i = 0; i < dataset->filter_count && !dataset->refusal; i++) {
        const struct filter *filter = &dataset->filters[i];
        if (!read_filter(dataset, list, i, failure))
            return false;
        dataset->needs_hdf5_filters =
            dataset->needs_hdf5_filters || dataset->refusal ||
            !pipeline_append(&dataset->pipeline, filter->id, filter->values, filter->value_count);
    }
    return true;
}

static bool read_fill(struct dataset *dataset, hid_t list, hid_t type, struct failure *failure)
{
    H5D_fill_time_t time = H5D_FILL_TIME_IFSET;
    H5D_fill_value_t kind = H5D_FILL_VALUE_UNDEFINED;
    H5D_alloc_time_t allocation = H5D_ALLOC_TIME_INCR;

    h5.Pget_alloc_time(list, &allocation);
    dataset->allocates_early = allocation == H5D_ALLOC_TIME_EARLY;
    dataset->allocates_late = allocation == H5D_ALLOC_TIME_LATE;
    h5.Pget_fill_time(list, &time);
    h5.Pfill_value_defined(list, &kind);
    dataset->fills_new_chunks = time != H5D_FILL_TIME_NEVER;
    dataset->skips_absent_chunks = !dataset->fills_new_chunks || kind == H5D_FILL_VALUE_UNDEFINED;
    if (kind != H5D_FILL_VALUE_USER_DEFINED)
        return true;
    dataset->fill = arena_allocate(&dataset->arena, dataset->grid.element_bytes, failure);
    return dataset->fill &&
           real_hdf5_check(
               h5.Pget_fill_value(list, type, memset(dataset->fill, 0, dataset->grid.element_bytes)),
               "reading the fill value", failure);
}

static bool describe(struct dataset *dataset, hid_t list, hid_t type, struct failure *failure)
{
    const H5D_layout_t layout = h5.Pget_layout(list);

    if (layout != H5D_CHUNKED) {
        dataset->is_virtual = layout == H5D_VIRTUAL;
        dataset->grid.element_bytes = h5.Tget_size(type);
        dataset->refusal = "not-chunked";
        return true;
    }
    if (!read_shape(dataset, list, type, failure))
        return false;
    dataset->filter_count = (size_t)h5.Pget_nfilters(list);
    dataset->refusal = find_refusal(dataset, type);
    dataset->has_compress_pipeline = compress_pipeline_is_in(list, compress_request_of(dataset));
    dataset->has_added_pipeline = dataset->has_compress_pipeline && compress_pipeline_was_added(list);
    return dataset->refusal ||
           (read_pipeline(dataset, list, failure) && read_fill(dataset, list, type, failure));
}

bool dataset_describe(struct dataset *dataset, struct failure *failure)
{
    if (!real_hdf5_may_be_chunked(&h5, dataset->id)) {
        dataset->refusal = "not-chunked";
        return true;
    }
    hid_t list = h5.Dget_create_plist(dataset->id);
    hid_t type = list < 0 ? list : h5.Dget_type(dataset->id);
    bool described =
        real_hdf5_check(type, "inspecting the dataset", failure) && describe(dataset, list, type, failure);

    real_hdf5_release(type);
    real_hdf5_release(list);
    return described;
}

void dataset_forget(struct dataset *dataset)
{
    if (dataset->grant.bytes > 0)
        dataset->file->engine->chunk_cache.granted_bytes -= dataset->grant.bytes;
    buffer_free(&dataset->met);
    arena_free(&dataset->arena);
}

bool dataset_chunk_is_raw(const struct dataset *dataset, uint64_t chunk)
{
    return dataset->raw_edges && grid_is_edge(&dataset->grid, chunk);
}

void dataset_fill(const struct dataset *dataset, bool with_value, void *raw)
{
    dataset_fill_elements(dataset, with_value, raw, dataset->grid.chunk_elements);
}

void dataset_fill_elements(const struct dataset *dataset, bool with_value, void *values, uint64_t elements)
{
    const size_t bytes = elements * dataset->grid.element_bytes;

    if (!dataset->fill || !with_value) {
        memset(values, 0, bytes);
        return;
    }
    memcpy(values, dataset->fill, dataset->grid.element_bytes);
    for (size_t done = dataset->grid.element_bytes; done < bytes; done *= 2)
        memcpy((char *)values + done, values, smaller(done, bytes - done));
}
