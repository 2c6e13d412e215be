#include "interpose/policy/added_pipeline.h"

#include "aggregation/engine/compress_pipeline.h"
#include "interpose/binding/environment.h"
#include "interpose/registry/call.h"
#include "support/loader.h"

#include <stdlib.h>

/* As this process's environment has it now. */
static struct compress_request own_request(void)
{
    struct settings settings;

    call_lock_engine();
    environment_read(&settings, false);
    call_unlock_engine();
    return settings.disable ? (struct compress_request){.codec = COMPRESS_NONE} : settings.compress;
}

bool added_pipeline_is_possible(void)
{
    return open_files_journalled > 0 || environment_asks_to_compress();
}

bool added_pipeline_is_in_netcdf(const void *caller)
{
    const struct address_range range = loader_range(caller);
    const uintptr_t landmark = (uintptr_t)loader_find_anywhere("nc_var_par_access");

    return range.start <= landmark && landmark < range.end;
}

/* A read-only file has no settings of its own. */
static struct compress_request request_of(const struct open_file *file, hid_t dataset)
{
    uint64_t address = 0;

    if (file->refusal)
        return own_request();
    const struct ruling *ruling = file->file.rules && real_hdf5_identify(dataset, &address, NULL, NULL)
                                      ? map_get(&file->file.rules->rulings, address)
                                      : NULL;
    return ruling ? ruling->settings.compress : file->file.settings.compress;
}

void added_pipeline_hide_from_netcdf(const void *caller, hid_t dataset, hid_t list)
{
    const struct open_file *file = h5.Pget_nfilters(list) > 0 ? open_files_holding(dataset) : NULL;
    if (!file || file->file.is_serial)
        return;
    const struct compress_request request = request_of(file, dataset);
    if (compress_pipeline_is_in(list, &request) && added_pipeline_is_in_netcdf(caller))
        h5.Premove_filter(list, H5Z_FILTER_ALL);
}

bool added_pipeline_chunk_is_raw(const struct dataset *dataset, uint32_t mask, const void *chunk,
                                 size_t bytes, struct failure *failure)
{
    if (mask != 0 || bytes != dataset->grid.chunk_bytes)
        return false;
    if (dataset->needs_hdf5_filters)
        return true;

    /* A filtered chunk can have just the size of a raw one. */
    struct pipeline_state *state = pipeline_state_create();
    void *decoded = failure_calloc(failure, bytes, 1);
    if (!state)
        failure_record_no_memory(failure, "a codec");
    bool raw =
        state && decoded &&
        !pipeline_decode(&dataset->pipeline, state, 0, chunk, bytes, decoded, bytes, &(struct failure){0});
    if (state)
        pipeline_state_destroy(state);
    free(decoded);
    return raw;
}
