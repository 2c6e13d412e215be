#include "interpose/policy/compress.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/engine/compress_pipeline.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/registry/call.h"
#include "support/loader.h"
#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Large enough to compress well and keep the index small; HDF5's default chunk cache still holds one. */
#define CHUNK_BYTES MIB

/* Half of deflate's window. Smaller chunks compress worse, and their index entries begin to count. */
#define MIN_CHUNK_BYTES (16 * KIB)

/* One rank filters a chunk, and any read unfilters all of it. Above this, that outweighs the program's wish.
 */
#define MAX_KEPT_CHUNK_BYTES (8 * MIB)

/* With its filters' overhead, a larger chunk could pass what one MPI-IO call of an old HDF5 takes. */
#define MAX_CHUNK_BYTES GIB

/* What this process has split. The file keeps no record of a program's chunk, so shapes identify a dataset.
 */
struct split {
    struct chunking stored;
    uint64_t asked[MAX_DIMENSIONS];
    bool ambiguous; /* different chunks were split alike */
    struct split *next;
};

/* Under the engine's lock. It outlasts the files, which the program may open again. */
static struct split *splits;

/* As this process's environment has it now. */
static struct compress_request own_request(void)
{
    struct settings settings;

    call_lock_engine();
    environment_read(&settings, false);
    call_unlock_engine();
    return settings.disable ? (struct compress_request){.codec = COMPRESS_NONE} : settings.compress;
}

bool compress_may_be_set(void)
{
    return open_files_journalled > 0 || environment_asks_to_compress();
}

static bool is_in_netcdf(const void *caller)
{
    const struct address_range range = loader_range(caller);
    const uintptr_t landmark = (uintptr_t)loader_find_anywhere("nc_var_par_access");

    return range.start <= landmark && landmark < range.end;
}

static uint64_t bytes_of(const uint64_t *shape, unsigned dimensions, size_t element_bytes)
{
    uint64_t bytes = element_bytes;

    for (unsigned d = 0; d < dimensions; d++)
        bytes = saturating_product(bytes, shape[d]);
    return bytes;
}

/* A read-only file has no settings of its own. */
static struct compress_request request_of(const struct open_file *file)
{
    return !file || file->refusal ? own_request() : file->file.settings.compress;
}

static struct split *find_split(const struct chunking *stored)
{
    const size_t bytes = stored->dimensions * sizeof(uint64_t);
    struct split *split = splits;

    while (split && (split->stored.dimensions != stored->dimensions ||
                     split->stored.element_bytes != stored->element_bytes ||
                     memcmp(split->stored.chunk, stored->chunk, bytes) != 0 ||
                     memcmp(split->stored.max_extent, stored->max_extent, bytes) != 0))
        split = split->next;
    return split;
}

static bool remember_split(const struct chunking *stored, const uint64_t *asked)
{
    const size_t bytes = stored->dimensions * sizeof *asked;

    call_lock_engine();
    struct split *split = find_split(stored);
    if (split) {
        split->ambiguous |= memcmp(split->asked, asked, bytes) != 0;
    } else if ((split = malloc(sizeof *split))) {
        *split = (struct split){.stored = *stored, .next = splits};
        memcpy(split->asked, asked, bytes);
        splits = split;
    }
    call_unlock_engine();
    return split;
}

/* Mandatory filters tell a split dataset from others: H5Pset_shuffle() and H5Pset_deflate() set optional
 * ones. */
static bool has_only_mandatory_filters(hid_t list)
{
    const int count = h5.Pget_nfilters(list);
    unsigned flags = H5Z_FLAG_MANDATORY;

    for (int i = 0; i < count && flags == H5Z_FLAG_MANDATORY; i++)
        h5.Pget_filter2(list, (unsigned)i, &flags, NULL, NULL, 0, NULL, NULL);
    return count > 0 && flags == H5Z_FLAG_MANDATORY;
}

static bool read_chunking(struct chunking *chunking, hid_t dataset, hid_t list)
{
    const hid_t space = h5.Dget_space(dataset);
    const hid_t type = h5.Dget_type(dataset);
    const int dimensions = h5.Sget_simple_extent_dims(space, NULL, chunking->max_extent);

    chunking->dimensions = (unsigned)dimensions;
    chunking->element_bytes = h5.Tget_size(type);
    real_hdf5_release(type);
    real_hdf5_release(space);
    return dimensions > 0 && h5.Pget_chunk(list, MAX_DIMENSIONS, chunking->chunk) == dimensions;
}

uint64_t compress_chunk_bytes(const struct chunking *chunking)
{
    return bytes_of(chunking->chunk, chunking->dimensions, chunking->element_bytes);
}

static enum split_state split_state_of(struct chunking *chunking, hid_t dataset, hid_t list)
{
    if (!has_only_mandatory_filters(list))
        return SPLIT_NONE;
    const struct compress_request request = request_of(open_files_holding(dataset));
    if (!compress_pipeline_is_in(list, &request) || !read_chunking(chunking, dataset, list) ||
        compress_chunk_bytes(chunking) > CHUNK_BYTES || compress_chunk_bytes(chunking) < CHUNK_BYTES / 4 ||
        bytes_of(chunking->max_extent, chunking->dimensions, chunking->element_bytes) <= MAX_KEPT_CHUNK_BYTES)
        return SPLIT_NONE;

    call_lock_engine();
    const struct split *split = find_split(chunking);
    const bool known = split && !split->ambiguous;
    if (known)
        memcpy(chunking->chunk, split->asked, sizeof chunking->chunk);
    call_unlock_engine();
    return known ? SPLIT_KNOWN : SPLIT_UNKNOWN;
}

enum split_state compress_find_split(struct chunking *chunking, hid_t dataset)
{
    const hid_t list = h5.Dget_create_plist(dataset);
    const enum split_state state = list < 0 ? SPLIT_NONE : split_state_of(chunking, dataset, list);

    real_hdf5_release(list);
    return state;
}

bool compress_would_split(uint64_t chunk_bytes)
{
    return chunk_bytes > MAX_KEPT_CHUNK_BYTES;
}

/* fit_chunk() cuts a later dimension only after it has cut the first down to 1. */
bool compress_infer_split(struct chunking *chunking, uint64_t chunk_bytes)
{
    const uint64_t slab_bytes = compress_chunk_bytes(chunking) / chunking->chunk[0];

    if (chunking->chunk[0] == 1 || chunk_bytes % slab_bytes != 0)
        return false;
    chunking->chunk[0] = chunk_bytes / slab_bytes;
    return true;
}

void compress_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list)
{
    struct chunking chunking;

    if (split_state_of(&chunking, dataset, list) == SPLIT_KNOWN) {
        h5.Pset_chunk(list, (int)chunking.dimensions, chunking.chunk);
        h5.Premove_filter(list, H5Z_FILTER_ALL);
    }

    const struct open_file *file = h5.Pget_nfilters(list) > 0 ? open_files_holding(dataset) : NULL;
    if (!file)
        return;
    const struct compress_request request = request_of(file);
    if (compress_pipeline_is_in(list, &request) && is_in_netcdf(caller))
        h5.Premove_filter(list, H5Z_FILTER_ALL);
}

bool compress_chunk_is_raw(const struct dataset *dataset, uint32_t mask, const void *chunk, size_t bytes,
                           struct failure *failure)
{
    if (mask != 0 || bytes != dataset->grid.chunk_bytes)
        return false;
    if (dataset->needs_hdf5_filters)
        return true;

    /* A filtered chunk can have just the size of a raw one. */
    struct pipeline_state *state = pipeline_state_create();
    void *decoded = failure_calloc(failure, bytes, 1);
    if (!state)
        failure_record(failure, OUT_OF_MEMORY " for a codec");
    bool raw =
        state && decoded &&
        !pipeline_decode(&dataset->pipeline, state, 0, chunk, bytes, decoded, bytes, &(struct failure){0});
    if (state)
        pipeline_state_destroy(state);
    free(decoded);
    return raw;
}

/* Whole rows while they fit, so that a row-major writer fills chunks; then equal parts of one dimension. */
static void fit_chunk(struct chunking *chunking, const uint64_t *box)
{
    uint64_t room = larger(CHUNK_BYTES / chunking->element_bytes, 1);

    for (unsigned d = chunking->dimensions; d-- > 0;) {
        chunking->chunk[d] = divide_up(box[d], divide_up(box[d], room));
        room = chunking->chunk[d] < box[d] ? 1 : room / box[d];
    }
}

/* Whether the first dimension is likely to count steps, and not the rows of a matrix or of a table. */
static bool looks_like_steps(const struct chunking *chunking, uint64_t slab_bytes)
{
    enum { MIN_ROW_TO_STEPS_RATIO = 4, MIN_STEP_BYTES = 1024, MAX_THIN_STEPS = 65536 };
    const uint64_t *extent = chunking->max_extent;

    if (chunking->dimensions < 2 ||
        (chunking->dimensions == 2 && extent[1] / MIN_ROW_TO_STEPS_RATIO < extent[0]))
        return false;
    return slab_bytes >= MIN_CHUNK_BYTES || (slab_bytes >= MIN_STEP_BYTES && extent[0] <= MAX_THIN_STEPS);
}

/* A chunk that spans several steps is filtered again at the flush after each. */
static void choose_chunk(struct chunking *chunking)
{
    const uint64_t slab_bytes =
        bytes_of(chunking->max_extent + 1, chunking->dimensions - 1, chunking->element_bytes);

    fit_chunk(chunking, chunking->max_extent);
    if (looks_like_steps(chunking, slab_bytes))
        chunking->chunk[0] = smaller(chunking->chunk[0], divide_up(MIN_CHUNK_BYTES, slab_bytes));
}

/* H5Pset_chunk() would reset the chunk options of a list that has them. */
static bool should_split(const struct compression *plan)
{
    const struct chunking *chunking = &plan->chunking;
    unsigned options = 0;

    for (unsigned d = 0; d < chunking->dimensions; d++)
        if (chunking->chunk[d] > chunking->max_extent[d])
            return false; /* HDF5 refuses this, and the program should see that */
    return compress_would_split(compress_chunk_bytes(chunking)) && chunking->element_bytes <= CHUNK_BYTES &&
           h5.Pget_chunk_opts(plan->list, &options) >= 0 && options == 0;
}

static bool split_chunk(struct compression *plan)
{
    const struct chunking asked = plan->chunking;

    fit_chunk(&plan->chunking, asked.chunk);
    plan->is_split = true;
    return remember_split(&plan->chunking, asked.chunk);
}

static const char *judge_list(hid_t list)
{
    H5D_layout_t layout = h5.Pget_layout(list);

    if (layout == H5D_COMPACT)
        return "compact";
    if (layout == H5D_VIRTUAL)
        return "virtual";
    if (h5.Pget_external_count(list) > 0)
        return "external";
    if (h5.Pget_nfilters(list) > 0)
        return "already-filtered";
    return layout == H5D_CONTIGUOUS || layout == H5D_CHUNKED ? NULL : "invalid-arguments";
}

static const char *plan_chunks(struct compression *plan, const struct settings *settings, hid_t type,
                               hid_t space)
{
    uint64_t extent[MAX_DIMENSIONS];
    struct chunking *chunking = &plan->chunking;
    size_t element_bytes = h5.Tget_size(type);
    int dimensions = h5.Sget_simple_extent_dims(space, extent, chunking->max_extent);

    if (element_bytes == 0 || dimensions < 0)
        return "invalid-arguments";
    if (dataset_type_is_variable(type))
        return "variable-length";
    if (dimensions == 0)
        return "no-dimensions";
    chunking->dimensions = (unsigned)dimensions;
    chunking->element_bytes = element_bytes;

    uint64_t max_bytes = bytes_of(chunking->max_extent, chunking->dimensions, element_bytes);
    if (max_bytes == 0)
        return "empty";
    if (max_bytes < settings->compress_min_bytes)
        return "below-compress-min-bytes";
    if (max_bytes < settings->min_bytes)
        return "below-min-bytes";

    /* HDF5 refuses a contiguous dataset that could grow, and the program should see that. */
    if (h5.Pget_layout(plan->list) == H5D_CHUNKED) {
        if (h5.Pget_chunk(plan->list, MAX_DIMENSIONS, chunking->chunk) != dimensions)
            return "invalid-arguments";
        if (should_split(plan) && !split_chunk(plan))
            return "chunk-too-large";
    } else if (bytes_of(extent, chunking->dimensions, element_bytes) == max_bytes) {
        choose_chunk(chunking);
    } else {
        return "invalid-arguments";
    }
    return compress_chunk_bytes(chunking) > MAX_CHUNK_BYTES ? "chunk-too-large" : NULL;
}

static const char *complete_list(const struct compression *plan, const struct compress_request *request)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    size_t count = compress_pipeline_stages(request, stages);

    if ((plan->is_split || h5.Pget_layout(plan->list) != H5D_CHUNKED) &&
        h5.Pset_chunk(plan->list, (int)plan->chunking.dimensions, plan->chunking.chunk) < 0)
        return "refused-by-hdf5";
    for (const struct compress_stage *stage = stages; stage < stages + count; stage++) {
        lent_filters_offer(library_served(), (int)stage->id);
        if (h5.Zfilter_avail((int)stage->id) <= 0)
            return "filter-unavailable";
        const unsigned flags = plan->is_split ? H5Z_FLAG_MANDATORY : stage->flags;
        if (h5.Pset_filter(plan->list, (int)stage->id, flags, stage->value_count, &stage->level) < 0)
            return "refused-by-hdf5";
    }
    return h5.Pset_alloc_time(plan->list, H5D_ALLOC_TIME_INCR) < 0 ? "refused-by-hdf5" : NULL;
}

void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list)
{
    plan->is_split = false;
    plan->list = creation_list == H5P_DEFAULT ? h5.Pcreate(*h5.dataset_create) : h5.Pcopy(creation_list);
    const bool can_defer = open_files_can_defer(file) && deferred_has_folder(&file->file);
    plan->refusal = can_defer ? judge_list(plan->list) : "cannot-defer";
    if (!plan->refusal)
        plan->refusal = plan_chunks(plan, &file->file.settings, type, space);
    if (!plan->refusal)
        plan->refusal = complete_list(plan, &file->file.settings.compress);

    uint64_t refused = plan->refusal != NULL;
    team_agree_on_max(&file->file.team, &refused, 1, &(struct failure){0});
    if (refused && !plan->refusal)
        plan->refusal = "refused-on-another-rank";
}

void compress_log(const struct compression *plan, const struct open_file *file, const char *label)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    size_t count = compress_pipeline_stages(&file->file.settings.compress, stages);
    char pipeline[COMPRESS_MAX_STAGES * sizeof "+fletcher32:4294967295"] = "";
    char shape[MAX_DIMENSIONS * sizeof "x18446744073709551615"] = "";
    size_t used = 0;

    if (plan->refusal) {
        LOG(LOG_ROUTE, "dataset=%s compress=no reason=%s", label, plan->refusal);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        used +=
            (size_t)snprintf(pipeline + used, sizeof pipeline - used, "%s%s", i ? "+" : "", stages[i].name);
        if (stages[i].value_count > 0)
            used += (size_t)snprintf(pipeline + used, sizeof pipeline - used, ":%u", stages[i].level);
    }
    used = 0;
    for (unsigned d = 0; d < plan->chunking.dimensions; d++)
        used += (size_t)snprintf(shape + used, sizeof shape - used, "%s%" PRIu64, d ? "x" : "",
                                 plan->chunking.chunk[d]);
    LOG(LOG_ROUTE, "dataset=%s compress=yes pipeline=%s chunk=%s", label, pipeline, shape);
}
