#include "interpose/policy/opening.h"

#include "interpose/binding/lent_filters.h"
#include "interpose/policy/hdf5_cache.h"
#include "interpose/registry/lookup.h"
#include "support/log.h"

#include <stdlib.h>

bool opening_needs_quiet_try(struct call *call)
{
    if (call->library != library_served() || !h5.old_parallel_filters || !open_files_after(NULL) ||
        lent_filters_is_complete(call->library))
        return false;
    call_work(call);
    return true;
}

hid_t opening_end_quiet_try(struct call *call, hid_t id)
{
    if (id < 0 && (real_hdf5_failed_in("H5Z") || real_hdf5_failed_in("H5PL")))
        lent_filters_offer(call->library, H5Z_FILTER_ALL);
    return id;
}

/* Whether the header is read again must not hang on which filters this process has met before. */
static void offer_filters(struct library *library, hid_t id, const struct dataset *dataset)
{
    if (!dataset || (dataset->filter_count > 0 && dataset->filters[0].id == H5Z_FILTER_ALL))
        lent_filters_offer_for_object(library, id);
    else if (dataset->is_virtual)
        lent_filters_offer(library, H5Z_FILTER_ALL);
    for (size_t i = 0; dataset && i < dataset->filter_count; i++)
        if (dataset->filters[i].id != H5Z_FILTER_ALL)
            lent_filters_offer(library, (int)dataset->filters[i].id);
}

/* In a read-only file, our own cache serves the filters that we have code for. */
static bool is_filtered_in_hdf5_cache(const struct open_dataset *open)
{
    return !open->dataset.is_virtual &&
           (open->path == PATH_SERIAL || (open->dataset.routes_reads && open->dataset.needs_hdf5_filters));
}

static bool cache_would_hide_loss(const struct dataset *dataset)
{
    bool would = false;

    for (size_t i = 0; i < dataset->filter_count; i++)
        would |= !hdf5_cache_is_lossless((int)dataset->filters[i].id);
    return would && !dataset->file->read_only;
}

/* Only the first handle sets the cache. A name that has led to another file may need the program's own list
 * to get there. */
static hid_t reopen_with_larger_cache(struct call *call, const struct opening *opening, hid_t id)
{
    const struct open_dataset *open = call->dataset;
    uint64_t number = 0;

    if (!opening->name || !is_filtered_in_hdf5_cache(open) || cache_would_hide_loss(&open->dataset) ||
        LIST_EMPTY(&open->handles) || LIST_NEXT(LIST_FIRST(&open->handles), in_dataset))
        return id;
    const struct larger_cache cache =
        hdf5_cache_plan(open->file, id, &open->dataset.grid, opening->access_list);

    if (cache.access_list >= 0 && real_hdf5_locate(opening->location, &number, &(uint64_t){0}, NULL) &&
        number == open->file->number) {
        real_hdf5_release(id);
        lookup_forget_if_closed(call, id);
        id = h5.Dopen2(opening->location, opening->name, cache.access_list);
        if (id < 0)
            id = (hid_t)CALL_FORWARD(
                call, call->library->next.Oopen(opening->location, opening->name, opening->access_list));
        else if (lookup_new_object(call, id, true))
            hdf5_cache_note(call->dataset, &cache);
        call_work(call);
    }
    real_hdf5_release(cache.access_list);
    return id;
}

/* False if it takes no header to learn of the dataset later, and nothing needs its name. */
static bool is_adopted_at_once(const struct call *call, hid_t id, bool by_name)
{
    return !by_name || call->registry->watched_files > 0 || log_enabled(LOG_ROUTE) ||
           real_hdf5_may_be_chunked(&h5, id);
}

static bool may_be_at(const struct call *call, hid_t id, const struct open_dataset *open)
{
    const struct handle *handle = handles_find(call->registry, id);
    return handle ? handle->dataset == open : real_hdf5_may_be_chunked(&h5, id);
}

/* False also if that cannot be told. */
static bool is_only_handle(const struct call *call, hid_t id)
{
    struct failure failure = {0};
    size_t count;
    const hid_t file_id = h5.Iget_file_id(id);
    hid_t *ids = open_files_list_open(file_id, H5F_OBJ_DATASET, &count, &failure);
    bool only = !failure.failed;

    for (size_t i = 0; i < count && only; i++)
        only = ids[i] == id || !may_be_at(call, ids[i], call->dataset);
    free(ids);
    real_hdf5_release(file_id);
    return only;
}

hid_t opening_finish(struct call *call, const struct opening *opening, hid_t id)
{
    if (id < 0 || !is_adopted_at_once(call, id, opening->by_name))
        return id;
    call_work(call);
    struct open_dataset *open = lookup_new_object(call, id, opening->by_name);
    const struct dataset *dataset = open ? &open->dataset : NULL;

    offer_filters(call->library, id, dataset);
    if (!open)
        return id;
    if (open->file->is_serial)
        return reopen_with_larger_cache(call, opening, id);

    /* Its writes are each rank's own, so this is the last time that all can search for its name. */
    if (open->path == PATH_JOURNAL && open->file->opens_together && dataset->file->settings.report.wanted)
        open_datasets_learn_name(open, id);
    if (!store_of(dataset)->hdf5_can_read(dataset) && is_only_handle(call, id))
        store_of(dataset)->note(dataset->file, dataset->address, STORE_FIRST_HANDLE);
    return id;
}
