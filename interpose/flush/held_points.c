#include "interpose/flush/held_points.h"

#include "aggregation/held/held.h"
#include "interpose/registry/serial_files.h"
#include "interpose/registry/tracking.h"

#include <pthread.h>
#include <stdlib.h>

static bool store(struct call *call, struct held_dataset *held, bool partial_too)
{
    struct failure failure = {0};

    if (held_store(held, partial_too, &failure))
        return true;
    call_fail(call, held->dataset->file, held->dataset->label, &failure);
    return false;
}

bool held_points_store_dataset(struct call *call, const struct open_dataset *handle)
{
    struct held_dataset *held = held_find(&handle->dataset);
    return !held || store(call, held, true);
}

static bool is_in(const struct held_dataset *held, const struct open_file *file)
{
    return !file || held->dataset->file == &file->file;
}

/* All are sent before any is waited for, so that datasets of one chunk are filtered side by side. */
static bool store_file(struct call *call, const struct open_file *file, bool partial_too)
{
    const struct hold *hold = &library_in_use()->hold;
    struct held_dataset *held;
    bool stored = true;

    call_lock(call);
    LIST_FOREACH (held, &hold->datasets, link)
        if (is_in(held, file))
            held_send(held, partial_too);
    LIST_FOREACH (held, &hold->datasets, link)
        if (is_in(held, file))
            stored &= store(call, held, partial_too);
    return stored;
}

bool held_points_store(struct call *call, hid_t id, enum held_scope scope)
{
    if (library_in_use()->hold.dataset_count == 0)
        return true;
    if (scope == HELD_IN_DATASET) {
        struct failure failure = {0};
        const struct open_dataset *handle = open_datasets_get_routed(call, id, &failure);
        if (!failure.failed)
            return handle ? held_points_store_dataset(call, handle) : held_points_before_bypass(call, id);
    }
    if (scope == HELD_ANYWHERE || library_in_use()->has_mounts)
        return store_file(call, NULL, scope != HELD_FULL_IN_FILE);
    const struct open_file *file = call_file(call, id);
    return !file || store_file(call, file, scope != HELD_FULL_IN_FILE);
}

void held_points_before(struct call *call, const struct library *library, const char *function, hid_t id,
                        enum held_scope scope)
{
    call->failure.failed = false;
    if (!held_points_concern(library))
        return;
    call_begin(call, function);
    held_points_store(call, id, scope);
    call_end(call);
}

herr_t held_points_require(const struct library *library, const char *function, hid_t id)
{
    struct call call;

    held_points_before(&call, library, function, id, HELD_IN_DATASET);
    return call_result(&call, 0);
}

bool held_points_may_be_bypassed(const struct library *library, hid_t id)
{
    return library->hold.dataset_count > 0 && !open_datasets_is_known_plain(library, id);
}

bool held_points_before_bypass(struct call *call, hid_t id)
{
    return library_in_use()->hold.dataset_count == 0 || !open_datasets_may_be_virtual(id) ||
           store_file(call, NULL, true);
}

/* HDF5 keeps a dataset's chunk cache until its last identifier goes. */
static void release_dataset(struct call *call, hid_t id)
{
    const struct open_dataset *handle =
        open_datasets_know(id) ? open_datasets_get_routed(call, id, &(struct failure){0}) : NULL;
    struct held_dataset *held = handle ? held_find(&handle->dataset) : NULL;

    if (!held || held->dataset != &handle->dataset)
        return;
    struct open_dataset *twin = open_datasets_twin(handle);
    if (twin) {
        held_hand_over(held, &twin->dataset);
    } else {
        store(call, held, true);
        held_forget(held);
    }
}

static bool closes_its_objects(hid_t file_id)
{
    H5F_close_degree_t degree = H5F_CLOSE_STRONG;
    const hid_t list = h5.Fget_access_plist(file_id);

    h5.Pget_fclose_degree(list, &degree);
    real_hdf5_release(list);
    return degree == H5F_CLOSE_STRONG;
}

/* Under H5F_CLOSE_STRONG the datasets close too, where no wrapper sees it. */
static void release_file(struct call *call, hid_t id)
{
    const struct open_file *file = library_in_use()->has_mounts ? NULL : call_file(call, id);

    if (!file && !library_in_use()->has_mounts)
        return;
    store_file(call, file, true);
    if (!closes_its_objects(id))
        return;
    for (struct held_dataset *held = LIST_FIRST(&library_in_use()->hold.datasets), *next; held; held = next) {
        next = LIST_NEXT(held, link);
        if (is_in(held, file))
            held_forget(held);
    }
}

void held_points_before_release(struct call *call, hid_t id)
{
    if (library_in_use()->hold.dataset_count == 0)
        return;
    if (h5.Iget_type(id) == H5I_FILE)
        release_file(call, id);
    else
        release_dataset(call, id);
}

bool held_points_shut_down(struct library *library)
{
    struct call call;

    for (size_t i = 0; i < COUNT_OF(library->plain_datasets); i++)
        library->plain_datasets[i] = 0;
    if (!call_concerns_us(library) || (library->hold.dataset_count == 0 && !library->serves_serial))
        return true;
    call_begin(&call, "H5close");
    store_file(&call, NULL, true);
    while (!LIST_EMPTY(&library->hold.datasets))
        held_forget(LIST_FIRST(&library->hold.datasets));
    for (struct open_file *file; (file = open_files_serial_after(NULL));)
        serial_files_stop(file);
    open_datasets_drop_stand_ins();
    error_stack_discard();
    call_end(&call);
    return !call.failure.failed;
}

void held_points_before_finalize(void)
{
    for (struct library *library = library_after(NULL); library; library = library_after(library))
        if (library->is_watched && library->table.Pget_fapl_mpio)
            held_points_shut_down(library);
}

/* The program's older handlers run after this one, and what they write goes straight to the file. */
static void at_exit(int status, void *context)
{
    struct library *library = context;

    (void)status;
    library->hold.closed = true;
    held_points_shut_down(library);
}

static void before_fork(void)
{
    pool_before_fork(&tracking_engine.pool);
    pool_before_fork(&tracking_engine.crew_pool);
}

static void in_parent(void)
{
    pool_after_fork(&tracking_engine.crew_pool, false);
    pool_after_fork(&tracking_engine.pool, false);
}

static void in_child(void)
{
    pool_after_fork(&tracking_engine.crew_pool, true);
    pool_after_fork(&tracking_engine.pool, true);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

void held_points_watch(struct library *library)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!call_concerns_us(library))
        return;
    pthread_once(&once, watch_forks);
    if (!atomic_exchange(&library->is_watched, true))
        on_exit(at_exit, library);
}
