/* The wrappers that tell how much of a dataset is stored, and where. */
#include "aggregation/read/overlay.h"
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/policy/split_chunks.h"
#include "interpose/wrappers/visit.h"

/* This function reports a failure as 0. */
uint64_t wrap_Dget_storage_size(hid_t id)
{
    struct library *library = CALLERS_LIBRARY();
    struct visit visit;

    if (held_points_require(library, "H5Dget_storage_size", id) < 0)
        return 0;
    if (open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_storage_size", id))
        return library->next.Dget_storage_size(id);
    call_end(&visit.call);

    uint64_t bytes = library->next.Dget_storage_size(id);
    if (!open_datasets_defer(visit.handle) || !visit_begin(&visit, library, "H5Dget_storage_size", id))
        return bytes;
    visit.call.reading = true;
    if (visit_defers(&visit))
        overlay_storage_size(visit.dataset, &bytes, &visit.failure);
    return visit_finish(&visit) < 0 ? 0 : bytes;
}

/* Adds to `count` the chunks that a commit would bring into the file. */
static herr_t add_new_chunks(const struct library *library, hid_t id, uint64_t *count)
{
    uint64_t fresh = 0;
    struct visit visit;

    if (open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_num_chunks", id))
        return 0;
    visit.call.reading = true;
    if (visit_defers(&visit) && overlay_count_new(visit.dataset, &fresh, &visit.failure))
        *count += fresh;
    return visit_finish(&visit);
}

herr_t wrap_Dget_num_chunks(hid_t id, hid_t space, uint64_t *count)
{
    struct library *library = CALLERS_LIBRARY();
    herr_t status = held_points_require(library, "H5Dget_num_chunks", id) < 0
                        ? -1
                        : library->next.Dget_num_chunks(id, space, count);

    return status < 0 ? status : add_new_chunks(library, id, count);
}

static void correct_allocation(struct visit *visit, const struct library *library,
                               H5D_space_status_t *allocation)
{
    const struct grid *grid = &visit->dataset->grid;
    uint64_t fresh = 0;
    uint64_t stored = 0;
    uint64_t total = 1;

    if (!overlay_count_new(visit->dataset, &fresh, &visit->failure) || fresh == 0)
        return;
    hid_t space = h5.Dget_space(visit->dataset->id);
    real_hdf5_check(library->next.Dget_num_chunks(visit->dataset->id, space, &stored), "counting the chunks",
                    &visit->failure);
    real_hdf5_release(space);
    for (unsigned d = 0; d < grid->dimensions; d++)
        total *= grid->chunks[d];
    *allocation = stored + fresh == total ? H5D_SPACE_STATUS_ALLOCATED : H5D_SPACE_STATUS_PART_ALLOCATED;
}

herr_t wrap_Dget_space_status(hid_t id, H5D_space_status_t *allocation)
{
    struct library *library = CALLERS_LIBRARY();
    herr_t status = held_points_require(library, "H5Dget_space_status", id) < 0
                        ? -1
                        : library->next.Dget_space_status(id, allocation);
    struct visit visit;

    if (status < 0 || open_files_journalled == 0 || !visit_begin(&visit, library, "H5Dget_space_status", id))
        return status;
    visit.call.reading = true;
    if (visit_defers(&visit))
        correct_allocation(&visit, library, allocation);
    return visit_finish(&visit);
}

static herr_t require_located(const struct library *library, const char *function, hid_t id)
{
    struct split_call split;
    struct visit visit;

    if (split_chunks_begin(&split, library, function, id))
        return split_chunks_locate(&split);
    if (held_points_require(library, function, id) < 0)
        return -1;
    if (open_files_journalled == 0 || !visit_begin(&visit, library, function, id))
        return 0;
    visit.call.reading = true;
    if (visit_defers(&visit))
        flush_points_require(&visit.call, visit.handle->file, id, visit.dataset->address,
                             visit.dataset->label);
    return visit_finish(&visit);
}

#define X(result, wrapped, parameters, arguments)                                                      \
    result wrap_##wrapped parameters                                                                   \
    {                                                                                                  \
        struct library *library = CALLERS_LIBRARY();                                                   \
        return require_located(library, "H5" #wrapped, id) < 0 ? -1 : library->next.wrapped arguments; \
    }
INSPECTORS(X)
#undef X
