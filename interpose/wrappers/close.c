/* The wrappers that release identifiers or filters. Any of them may really close a file, or flush it. */
#include "interpose/flush/flush_points.h"
#include "interpose/flush/shutdown.h"
#include "interpose/registry/open_datasets.h"

#include <stdlib.h>

/* HDF5 flushes a file, on all ranks, when one of several handles from H5Freopen() goes. */
static void commit_if_reopened(struct call *call, hid_t id)
{
    struct open_file *file = h5.Fget_obj_count(id, H5F_OBJ_FILE) > 1 ? call_file(call, id) : NULL;

    if (file)
        flush_points_commit(call, file, id);
}

/* False if there was nothing to do, and `call` is unset. */
static bool prepare_release(struct call *call, const struct library *library, const char *function, hid_t id)
{
    if (!call_concerns_us(library))
        return false;
    bool may_close_file = flush_points_may_be_due(id);
    bool may_flush_file = open_files_journalled > 0 && h5.Iget_type(id) == H5I_FILE;
    if (!may_close_file && !may_flush_file && !open_datasets_need_dropping(id))
        return false;

    call_begin(call, function);
    if (h5.Iget_ref(id) == 1) {
        open_datasets_drop(call, id);
        if (may_flush_file)
            commit_if_reopened(call, id);
        if (may_close_file)
            flush_points_before_release(call, id);
    }
    call_end(call);
    return true;
}

/* After a failed commit the file still closes: the program has no way to mend it and try again. */
#define X(result, wrapped, parameters, arguments)                   \
    result wrap_##wrapped parameters                                \
    {                                                               \
        struct library *library = CALLERS_LIBRARY();                \
        struct call call;                                           \
        if (!prepare_release(&call, library, "H5" #wrapped, id))    \
            return library->next.wrapped arguments;                 \
        return call_result(&call, library->next.wrapped arguments); \
    }
CLOSERS(X)
#undef X

/*
 * A reference of ours to every file identifier, for the length of a call that may release any of them where
 * no wrapper sees it. No file can then close inside the call: it closes when we let go, after its commit.
 */
struct held_files {
    hid_t *ids;
    size_t count;
};

static herr_t hold_files(struct held_files *held, const char *function)
{
    struct call call;

    call_begin(&call, function);
    held->ids = open_files_list_open(H5F_OBJ_ALL, H5F_OBJ_FILE, &held->count, &call.failure);
    for (size_t i = 0; i < held->count; i++)
        h5.Iinc_ref(held->ids[i]);
    if (call_finish(&call) >= 0)
        return 0;
    free(held->ids);
    return -1;
}

static int release_file(const struct library *library, const char *function, hid_t id)
{
    struct call call;

    if (h5.Iget_ref(id) > 1 || !prepare_release(&call, library, function, id))
        return library->next.Idec_ref(id);
    return call_result(&call, library->next.Idec_ref(id));
}

/* Returns the call's `status`, or a failure to close. The first failure's errors stay on the stack. */
static herr_t release_files(struct held_files *held, const struct library *library, const char *function,
                            herr_t status)
{
    hid_t errors = error_stack_set_aside(status);

    for (size_t i = 0; i < held->count; i++) {
        if (release_file(library, function, held->ids[i]) < 0 && status >= 0) {
            status = -1;
            errors = error_stack_set_aside(status);
        }
    }
    free(held->ids);
    error_stack_put_back(errors);
    return status;
}

#define X(result, wrapped, parameters, arguments)                                             \
    result wrap_##wrapped parameters                                                          \
    {                                                                                         \
        struct library *library = CALLERS_LIBRARY();                                          \
        struct held_files held;                                                               \
        if (open_files_journalled == 0 || !call_concerns_us(library))                         \
            return library->next.wrapped arguments;                                           \
        if (hold_files(&held, "H5" #wrapped) < 0)                                             \
            return -1;                                                                        \
        return release_files(&held, library, "H5" #wrapped, library->next.wrapped arguments); \
    }
REFERENCE_DESTROYERS(X)
#undef X

/* Pending writes may need the filter. HDF5 flushes every file that has an identifier, so all ranks are here.
 */
herr_t wrap_Zunregister(int filter)
{
    struct library *library = CALLERS_LIBRARY();
    struct call call;
    size_t count;

    if (open_files_journalled == 0 || !call_concerns_us(library))
        return library->next.Zunregister(filter);
    call_begin(&call, "H5Zunregister");
    hid_t *ids = open_files_list_open(H5F_OBJ_ALL, H5F_OBJ_FILE, &count, &call.failure);
    for (size_t i = 0; i < count; i++) {
        struct open_file *file = call_file(&call, ids[i]);
        if (file)
            flush_points_commit(&call, file, ids[i]);
    }
    free(ids);
    return call_finish(&call) < 0 ? -1 : library->next.Zunregister(filter);
}

/* No error can be left on the stack here, because that would start HDF5 again. */
herr_t wrap_close(void)
{
    struct library *library = CALLERS_LIBRARY();
    bool committed = !library_is_served(library) || shutdown_commit();
    herr_t status = library->next.close();

    library->offered_filters = 0;
    return committed ? status : -1;
}
