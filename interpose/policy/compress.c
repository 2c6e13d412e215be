#include "interpose/policy/compress.h"

#include "aggregation/deferred/deferred.h"
#include "aggregation/engine/compress_pipeline.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/registry/call.h"
#include "support/loader.h"
#include "support/log.h"
#include "support/numbers.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Large enough to compress well and keep the index small; HDF5's default chunk cache still holds one. */
#define CHUNK_BYTES MIB

/* With its filters' overhead, a larger chunk could pass what one MPI-IO call of an old HDF5 takes. */
#define MAX_CHUNK_BYTES GIB

/* As this process's environment has it now. */
static struct compress_request own_request(void)
{
    struct settings settings;

    call_lock_engine();
    environment_read(&settings, false);
    call_unlock_engine();
    return settings.disable ? (struct compress_request){.codec = COMPRESS_NONE} : settings.compress;
}

/* Collective over the list's communicator, if it is for MPI-IO with collective metadata reads. */
static bool needs_independent_reads(struct library *library, const struct real_hdf5 *table, hid_t access)
{
    bool collective = false;
    MPI_Comm comm;

    if (table->Pget_all_coll_metadata_ops(access, &collective) < 0 || !collective ||
        table->Pget_fapl_mpio(access, NULL, NULL) < 0)
        return false;
    call_lock_engine();
    const bool served = library_serve(library, &(struct failure){0});
    call_unlock_engine();
    if (!served || h5.Pget_fapl_mpio(access, &comm, NULL) < 0)
        return false;

    bool asked = own_request().codec != COMPRESS_NONE || environment_asks_to_defer();
    const bool shared = mpi.Bcast(&asked, sizeof asked, mpi.byte, 0, comm) == MPI_SUCCESS;
    mpi.Comm_free(&comm);
    return shared && asked;
}

hid_t compress_access_list(struct library *library, hid_t access)
{
    const int saved_errno = errno;
    hid_t list = access;
    struct hush hush;

    if (access == H5P_DEFAULT || call_is_nested() || library->refused)
        return access;
    const struct real_hdf5 *table = library_table(library);
    if (!table || !table->Pget_all_coll_metadata_ops)
        return access;

    error_stack_hush(&hush, table);
    if (needs_independent_reads(library, table, access)) {
        list = h5.Pcopy(access);
        h5.Pset(list, "collective_metadata_read", &(int){false});
    }
    error_stack_restore(&hush);
    errno = saved_errno;
    return list;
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

void compress_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list)
{
    const struct open_file *file = h5.Pget_nfilters(list) > 0 ? open_files_holding(dataset) : NULL;
    if (!file)
        return;

    /* A read-only file has no settings of its own. */
    const struct compress_request request = file->refusal ? own_request() : file->file.settings.compress;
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
static void choose_chunk(struct compression *plan, const uint64_t *extent, size_t element_bytes)
{
    uint64_t room = larger(CHUNK_BYTES / element_bytes, 1);

    for (unsigned d = plan->dimensions; d-- > 0;) {
        plan->chunk[d] = divide_up(extent[d], divide_up(extent[d], room));
        room = plan->chunk[d] < extent[d] ? 1 : room / extent[d];
    }
}

static uint64_t bytes_of(const uint64_t *shape, unsigned dimensions, size_t element_bytes)
{
    uint64_t bytes = element_bytes;

    for (unsigned d = 0; d < dimensions; d++)
        bytes = saturating_product(bytes, shape[d]);
    return bytes;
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
    uint64_t max_extent[MAX_DIMENSIONS];
    size_t element_bytes = h5.Tget_size(type);
    int dimensions = h5.Sget_simple_extent_dims(space, extent, max_extent);

    if (element_bytes == 0 || dimensions < 0)
        return "invalid-arguments";
    if (dataset_type_is_variable(type))
        return "variable-length";
    if (dimensions == 0)
        return "no-dimensions";
    plan->dimensions = (unsigned)dimensions;

    uint64_t max_bytes = bytes_of(max_extent, plan->dimensions, element_bytes);
    if (max_bytes == 0)
        return "empty";
    if (max_bytes < settings->compress_min_bytes)
        return "below-compress-min-bytes";
    if (max_bytes < settings->min_bytes)
        return "below-min-bytes";

    /* HDF5 refuses a contiguous dataset that could grow, and the program should see that. */
    if (h5.Pget_layout(plan->list) == H5D_CHUNKED) {
        if (h5.Pget_chunk(plan->list, MAX_DIMENSIONS, plan->chunk) != dimensions)
            return "invalid-arguments";
    } else if (bytes_of(extent, plan->dimensions, element_bytes) == max_bytes) {
        choose_chunk(plan, extent, element_bytes);
    } else {
        return "invalid-arguments";
    }
    return bytes_of(plan->chunk, plan->dimensions, element_bytes) > MAX_CHUNK_BYTES ? "chunk-too-large"
                                                                                    : NULL;
}

static const char *complete_list(const struct compression *plan, const struct compress_request *request)
{
    struct compress_stage stages[COMPRESS_MAX_STAGES];
    size_t count = compress_pipeline_stages(request, stages);

    /* H5Pset_chunk() would reset the chunk options of a list that has them. */
    if (h5.Pget_layout(plan->list) != H5D_CHUNKED &&
        h5.Pset_chunk(plan->list, (int)plan->dimensions, plan->chunk) < 0)
        return "refused-by-hdf5";
    for (const struct compress_stage *stage = stages; stage < stages + count; stage++) {
        lent_filters_offer(library_served(), (int)stage->id);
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
    for (unsigned d = 0; d < plan->dimensions; d++)
        used +=
            (size_t)snprintf(shape + used, sizeof shape - used, "%s%" PRIu64, d ? "x" : "", plan->chunk[d]);
    LOG(LOG_ROUTE, "dataset=%s compress=yes pipeline=%s chunk=%s", label, pipeline, shape);
}
