#include "interpose/policy/compress.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/engine/compress_pipeline.h"
#include "interpose/binding/lent_filters.h"
#include "support/log.h"
#include "support/numbers.h"
#include "support/text.h"

#include <string.h>

static const char *judge_list(hid_t list)
{
    H5D_layout_t layout = h5.Pget_layout(list);

    if (layout == H5D_COMPACT)
        return "compact";
    if (layout == H5D_VIRTUAL)
        return "virtual";
    if (h5.Pget_external_count(list) > 0)
        return "external";
    return layout == H5D_CONTIGUOUS || layout == H5D_CHUNKED ? NULL : "invalid-arguments";
}

bool compress_is_asked_for(const struct dataset_settings *settings)
{
    return settings->compress.codec != COMPRESS_NONE || settings->is_ruled[RULE_COMPRESS] ||
           settings->is_ruled[RULE_CHUNK];
}

/* Sets the chunk to the program's own, or to all ones. */
static const char *read_shape(struct compression *plan, hid_t type, hid_t space, uint64_t *extent)
{
    struct chunking *chunking = &plan->chunking;
    const size_t element_bytes = h5.Tget_size(type);
    const int dimensions = h5.Sget_simple_extent_dims(space, extent, chunking->max_extent);

    if (element_bytes == 0 || dimensions < 0)
        return "invalid-arguments";
    if (dataset_type_is_variable(type))
        return "variable-length";
    if (dimensions == 0)
        return "no-dimensions";
    chunking->dimensions = (unsigned)dimensions;
    chunking->element_bytes = element_bytes;
    if (chunk_shape_box_bytes(chunking->max_extent, chunking->dimensions, element_bytes) == 0)
        return "empty";
    if (h5.Pget_layout(plan->list) == H5D_CHUNKED)
        return h5.Pget_chunk(plan->list, MAX_DIMENSIONS, chunking->chunk) == dimensions ? NULL
                                                                                        : "invalid-arguments";

    /* HDF5 refuses a contiguous dataset that could grow, and the program should see that. */
    for (int d = 0; d < dimensions; d++)
        chunking->chunk[d] = 1;
    return memcmp(extent, chunking->max_extent, chunking->dimensions * sizeof *extent) == 0
               ? NULL
               : "invalid-arguments";
}

/* NULL if the dataset is to get the pipeline of its settings; else the word for why not. */
static const char *judge_pipeline(const struct compression *plan, const struct open_file *file)
{
    const struct chunking *chunking = &plan->chunking;
    const struct settings *settings = &file->file.settings;
    const uint64_t max_bytes =
        chunk_shape_box_bytes(chunking->max_extent, chunking->dimensions, chunking->element_bytes);
    const bool is_filtered = h5.Pget_nfilters(plan->list) > 0;

    if (is_filtered && !plan->settings.is_ruled[RULE_COMPRESS])
        return "already-filtered";
    if (plan->settings.compress.codec == COMPRESS_NONE)
        return is_filtered ? NULL : "no-pipeline";
    if (file->is_serial && !file->is_programs_own && !is_filtered)
        return "external-link"; /* no close of the file could tell that a cached chunk was lost */
    if (!file->is_serial && !(open_files_can_defer(file) && deferred_has_folder(&file->file)))
        return "cannot-defer";
    if (max_bytes < settings->compress_min_bytes && !is_filtered)
        return "below-compress-min-bytes";
    return max_bytes < settings->min_bytes ? "below-min-bytes" : NULL;
}

/* With a file for each rank, the job's rank 0 speaks for all. */
static bool is_to_warn(const struct open_file *file, atomic_flag *warned)
{
    return (file->file.team.size == 1 ? log_rank() : file->file.team.rank) == 0 &&
           !atomic_flag_test_and_set(warned);
}

void compress_warn_of_plugin(const struct compression *plan, const struct open_file *file)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    if (plan->refusal && plan->adds_pipeline && plan->settings.compress.codec == COMPRESS_PLUGIN &&
        is_to_warn(file, &warned))
        log_warning("a dataset in %s is stored as the program asked, and not with filter %u: %s; check "
                    "HDF5_PLUGIN_PATH",
                    text_word(file->file.name).text, plan->settings.compress.plugin, plan->refusal);
}

static void warn_of_misfit(const struct compression *plan, const struct open_file *file)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    char shape[128];

    if (!is_to_warn(file, &warned))
        return;
    grid_spell_shape(shape, sizeof shape, plan->settings.chunk.shape, plan->settings.chunk.dimensions);
    log_warning(
        "a rule's chunk=%s does not fit %s in %s; it, and any other that a rule's chunk does not fit, gets "
        "the usual chunks",
        *shape ? shape : "SIZE", text_word(plan->path).text, text_word(file->file.name).text);
}

static const char *plan_chunks(struct compression *plan, const struct open_file *file, hid_t type,
                               hid_t space)
{
    const bool is_chunked = h5.Pget_layout(plan->list) == H5D_CHUNKED;
    const bool is_filtered = h5.Pget_nfilters(plan->list) > 0;
    uint64_t extent[MAX_DIMENSIONS];
    const char *refusal = read_shape(plan, type, space, extent);

    if (refusal)
        return refusal;
    refusal = judge_pipeline(plan, file);
    plan->adds_pipeline = !refusal;
    const struct chunking own = plan->chunking;
    plan->sets_chunk = plan->settings.is_ruled[RULE_CHUNK] &&
                       chunk_shape_obey(&plan->chunking, &plan->settings.chunk, extent);
    if (plan->settings.is_ruled[RULE_CHUNK] && !plan->sets_chunk)
        warn_of_misfit(plan, file);
    plan->has_other_chunks = is_chunked && memcmp(own.chunk, plan->chunking.chunk, sizeof own.chunk) != 0;
    plan->has_other_filters =
        is_filtered && plan->adds_pipeline && !compress_pipeline_is_in(plan->list, &plan->settings.compress);
    if (plan->sets_chunk || refusal)
        return plan->sets_chunk ? NULL : refusal;

    if (!is_chunked)
        chunk_shape_choose(&plan->chunking);
    plan->sets_chunk = !is_chunked;
    return chunk_shape_bytes(&plan->chunking) > CHUNK_SHAPE_MOST_BYTES ? "chunk-too-large" : NULL;
}

static const char *complete_list(const struct compression *plan)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    const size_t count = plan->adds_pipeline ? compress_pipeline_stages(&plan->settings.compress, stages) : 0;

    if (count > 0 && h5.Pget_nfilters(plan->list) == 0)
        compress_pipeline_mark_added(stages);
    if ((plan->sets_chunk &&
         h5.Pset_chunk(plan->list, (int)plan->chunking.dimensions, plan->chunking.chunk) < 0) ||
        (plan->adds_pipeline && h5.Premove_filter(plan->list, H5Z_FILTER_ALL) < 0))
        return "refused-by-hdf5";
    for (const struct compress_stage *stage = stages; stage < stages + count; stage++) {
        lent_filters_offer(library_in_use(), (int)stage->id);
        if (h5.Zfilter_avail((int)stage->id) <= 0)
            return "filter-unavailable";
        if (h5.Pset_filter(plan->list, (int)stage->id, stage->flags, stage->value_count, stage->values) < 0)
            return "refused-by-hdf5";
    }
    return count > 0 && h5.Pset_alloc_time(plan->list, H5D_ALLOC_TIME_INCR) < 0 ? "refused-by-hdf5" : NULL;
}

void compress_plan(struct compression *plan, const struct open_file *file, hid_t type, hid_t space,
                   hid_t creation_list)
{
    plan->list = creation_list == H5P_DEFAULT ? h5.Pcreate(*h5.dataset_create) : h5.Pcopy(creation_list);
    plan->refusal = judge_list(plan->list);
    if (!plan->refusal)
        plan->refusal = plan_chunks(plan, file, type, space);
    if (!plan->refusal)
        plan->refusal = complete_list(plan);

    uint64_t refused = plan->refusal != NULL;
    team_agree_on_max(&file->file.team, &refused, 1, NULL);
    if (refused && !plan->refusal)
        plan->refusal = "refused-on-another-rank";
}

/* A creation list has the shuffle's element size only once a dataset is made from it. */
void compress_note_changes(const struct compression *plan, struct ruling *ruling, hid_t creation_list)
{
    ruling->has_other_chunks = plan->has_other_chunks;
    ruling->has_other_filters = ruling->knows_own_pipeline = plan->has_other_filters;
    ruling->own_filter_count = plan->has_other_filters ? (size_t)h5.Pget_nfilters(creation_list) : 0;
    for (unsigned i = 0; i < ruling->own_filter_count; i++) {
        unsigned values[COMPRESS_MAX_VALUES];
        size_t count = COUNT_OF(values);
        const int id = h5.Pget_filter2(creation_list, i, NULL, &count, values, 0, NULL, NULL);

        if (id == FILTER_SHUFFLE)
            values[0] = (unsigned)plan->chunking.element_bytes, count = 1;
        ruling->knows_own_pipeline &=
            count <= COUNT_OF(values) && pipeline_append(&ruling->own_pipeline, (unsigned)id, values, count);
    }
}

void compress_log(const struct compression *plan, const char *label)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    const size_t count = plan->adds_pipeline ? compress_pipeline_stages(&plan->settings.compress, stages) : 0;
    char shape[MAX_DIMENSIONS * sizeof "x18446744073709551615"];
    struct pipeline_text pipeline = {""};

    if (plan->refusal) {
        LOG(LOG_ROUTE, "dataset=%s compress=no reason=%s", label, plan->refusal);
        return;
    }
    for (size_t i = 0; i < count; i++)
        compress_pipeline_spell(&pipeline, stages[i].id, stages[i].values, stages[i].value_count);
    grid_spell_shape(shape, sizeof shape, plan->chunking.chunk, plan->chunking.dimensions);
    LOG(LOG_ROUTE, "dataset=%s compress=yes pipeline=%s chunk=%s", label,
        count > 0             ? pipeline.text
        : plan->adds_pipeline ? "none"
                              : "own",
        shape);
}
