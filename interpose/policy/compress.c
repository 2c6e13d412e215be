#include "interpose/policy/compress.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/engine/compress_pipeline.h"
#include "interpose/binding/lent_filters.h"
#include "support/log.h"
#include "support/numbers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* One rank filters a chunk, and any read unfilters all of it. Above this, that outweighs the program's wish.
 */
#define MAX_KEPT_CHUNK_BYTES (8 * MIB)

/* A larger element would not fit the chunks that a split aims at. */
#define MAX_SPLIT_ELEMENT_BYTES MIB

/* With its filters' overhead, a larger chunk could pass what one MPI-IO call of an old HDF5 takes. */
#define MAX_CHUNK_BYTES GIB

/* H5Pset_chunk() would reset the chunk options of a list that has them. */
static bool should_split(const struct compression *plan)
{
    const struct chunking *chunking = &plan->chunking;
    unsigned options = 0;

    for (unsigned d = 0; d < chunking->dimensions; d++)
        if (chunking->chunk[d] > chunking->max_extent[d])
            return false; /* HDF5 refuses this, and the program should see that */
    return chunk_shape_bytes(chunking) > MAX_KEPT_CHUNK_BYTES &&
           chunking->element_bytes <= MAX_SPLIT_ELEMENT_BYTES &&
           h5.Pget_chunk_opts(plan->list, &options) >= 0 && options == 0;
}

static void split_chunk(struct compression *plan)
{
    memcpy(plan->own_chunk, plan->chunking.chunk, sizeof plan->own_chunk);
    chunk_shape_fit(&plan->chunking, plan->own_chunk);
    plan->is_split = true;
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

    uint64_t max_bytes = chunk_shape_box_bytes(chunking->max_extent, chunking->dimensions, element_bytes);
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
        if (should_split(plan))
            split_chunk(plan);
    } else if (chunk_shape_box_bytes(extent, chunking->dimensions, element_bytes) == max_bytes) {
        chunk_shape_choose(chunking);
    } else {
        return "invalid-arguments";
    }
    return chunk_shape_bytes(chunking) > MAX_CHUNK_BYTES ? "chunk-too-large" : NULL;
}

static const char *complete_list(const struct compression *plan, const struct compress_request *request)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    size_t count = compress_pipeline_stages(request, stages);

    if ((plan->is_split || h5.Pget_layout(plan->list) != H5D_CHUNKED) &&
        h5.Pset_chunk(plan->list, (int)plan->chunking.dimensions, plan->chunking.chunk) < 0)
        return "refused-by-hdf5";
    for (const struct compress_stage *stage = stages; stage < stages + count; stage++) {
        lent_filters_offer(library_in_use(), (int)stage->id);
        if (h5.Zfilter_avail((int)stage->id) <= 0)
            return "filter-unavailable";
        if (h5.Pset_filter(plan->list, (int)stage->id, stage->flags, stage->value_count, &stage->level) < 0)
            return "refused-by-hdf5";
    }
    return h5.Pset_alloc_time(plan->list, H5D_ALLOC_TIME_INCR) < 0 ? "refused-by-hdf5" : NULL;
}

void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list)
{
    plan->is_split = false;
    plan->list = creation_list == H5P_DEFAULT ? h5.Pcreate(*h5.dataset_create) : h5.Pcopy(creation_list);
    const bool can_defer =
        file->file.is_serial || (open_files_can_defer(file) && deferred_has_folder(&file->file));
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
