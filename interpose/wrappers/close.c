/* The wrappers that release identifiers or filters. Any of them may really close a file, or flush it. */
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/flush/shutdown.h"
#include "interpose/registry/open_datasets.h"
#include "interpose/registry/serial_files.h"
#include "interpose/registry/timing.h"

#include <stdlib.h>

/* HDF5 flushes a file, on all ranks, when one of several handles from H5Freopen() goes. */
static void commit_if_reopened(struct call *call, hid_t id)
{
    struct open_file *file = h5.Fget_obj_count(id, H5F_OBJ_FILE) > 1 ? call_file(call, id) : NULL;

    if (file)
        flush_points_commit(call, file, id);
}

struct release {
    struct call call;
    bool may_close_serial;
};

/* False if there was nothing to do, and `release` is unset. */
static bool prepare_release(struct release *release, const struct library *library, const char *function,
                            hid_t id)
{
    struct call *call = &release->call;

    if (!call_concerns_us(library))
        return false;
    bool may_close_file = flush_points_may_be_due(id);
    bool may_flush_file = open_files_journalled > 0 && h5.Iget_type(id) == H5I_FILE;
    bool may_close_holder = library->hold.dataset_count > 0 && h5.Iget_type(id) == H5I_FILE;
    release->may_close_serial = serial_files_may_close(id);
    if (!may_close_file && !may_flush_file && !may_close_holder && !release->may_close_serial &&
        !open_datasets_need_dropping(id))
        return false;

    call_begin(call, function);
    const bool is_last = h5.Iget_ref(id) == 1;
    release->may_close_serial &= is_last;
    if (is_last) {
        held_points_before_release(call, id);
        open_datasets_drop(call, id);
        if (release->may_close_serial)
            serial_files_before_release(call, id);
        if (may_flush_file)
            commit_if_reopened(call, id);
        if (may_close_file)
            flush_points_before_release(call, id);
    }
    call_end(call);
    return true;
}

static herr_t finish_release(const struct release *release, const struct library *library, herr_t status)
{
    struct call call;

    if (release->may_close_serial && call_concerns_us(library)) {
        const hid_t errors = error_stack_set_aside(status);
        call_begin(&call, release->call.function);
        call.failure.failed = release->call.failure.failed;
        serial_files_after_release(&call);
        call_end(&call);
        error_stack_put_back(errors);
    }
    return call_result(&release->call, status);
}

/* After a failed commit the file still closes: the program has no way to mend it and try again. */
#define X(result, wrapped, parameters, arguments)                                  \
    result wrap_##wrapped parameters                                               \
    {                                                                              \
        struct library *library = CALLERS_LIBRARY();                               \
        TIME_THIS_CALL(library, id, ACTIVITY_CLOSE);                               \
        struct release release;                                                    \
        if (!prepare_release(&release, library, "H5" #wrapped, id))                \
            return library->next.wrapped arguments;                                \
        return finish_release(&release, library, library->next.wrapped arguments); \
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
    struct release release;

    if (h5.Iget_ref(id) > 1 || !prepare_release(&release, library, function, id))
        return library->next.Idec_ref(id);
    return finish_release(&release, library, library->next.Idec_ref(id));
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

    if ((open_files_journalled == 0 && library->hold.dataset_count == 0) || !call_concerns_us(library))
        return library->next.Zunregister(filter);
    call_begin(&call, "H5Zunregister");
    held_points_store(&call, H5I_INVALID_HID, HELD_ANYWHERE);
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
    bool stored = held_points_shut_down(library);
    bool committed = library != library_served() || shutdown_commit();
    herr_t status = library->next.close();

    library->offered_filters = 0;
    return stored && committed ? status : -1;
}
