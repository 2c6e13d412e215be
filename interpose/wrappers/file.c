/* The wrappers that open, flush and mount files, and those that need our filters to be there. */
#include "interpose/binding/environment.h"
#include "interpose/binding/lent_filters.h"
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/flush/recovery.h"
#include "interpose/flush/shutdown.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/policy/access_list.h"
#include "interpose/registry/serial_files.h"
#include "interpose/registry/timing.h"
#include "interpose/registry/tracking.h"

/* What a failed opening has put on the error stack stays there. */
static void release_copy(hid_t list, hid_t original)
{
    if (list == original)
        return;
    hid_t errors = h5.Eget_current_stack();
    real_hdf5_release(list);
    h5.Eset_current_stack(errors);
}

static void start_tracking(struct library *library, hid_t id, const char *name, hid_t access, hid_t original,
                           bool is_new)
{
    tracking_start(library, id, name, access, original, is_new);
    call_lock_engine();
    if (open_files_journalled > 0 && library == library_served())
        shutdown_watch();
    call_unlock_engine();
}

static void opened(struct library *library, hid_t id, const char *name, hid_t access, hid_t original,
                   bool is_new, bool by_mpi)
{
    if (id < 0 || call_is_nested())
        return;
    if (by_mpi)
        start_tracking(library, id, name, access, original, is_new);
    else
        serial_files_opened(library, id);
    held_points_watch(library);
}

#define OPENER(wrapped, parameters, arguments, is_new)                                        \
    hid_t wrap_##wrapped parameters                                                           \
    {                                                                                         \
        struct library *library = CALLERS_LIBRARY();                                          \
        environment_start();                                                                  \
        TIME_THIS_CALL(library, H5I_INVALID_HID, ACTIVITY_OPEN);                              \
        if (!(is_new) && !recovery_before_opening(library, name, flags, access))              \
            return H5I_INVALID_HID;                                                           \
        const unsigned mpi_opens = tracking_mpi_opens;                                        \
        const hid_t original = access;                                                        \
        access = access_list_amend(library, name, original);                                  \
        hid_t id = library->next.wrapped arguments;                                           \
        opened(library, id, name, access, original, is_new, tracking_mpi_opens != mpi_opens); \
        release_copy(access, original);                                                       \
        return id;                                                                            \
    }
#define X(result, wrapped, parameters, arguments) OPENER(wrapped, parameters, arguments, true)
FILE_CREATORS(X)
#undef X
#define X(result, wrapped, parameters, arguments) OPENER(wrapped, parameters, arguments, false)
FILE_OPENERS(X)
#undef X

#define X(result, wrapped, parameters, arguments)    \
    result wrap_##wrapped parameters                 \
    {                                                \
        struct library *library = CALLERS_LIBRARY(); \
        lent_filters_offer(library, filter);         \
        return library->next.wrapped arguments;      \
    }
FILTER_USERS(X)
#undef X

static struct open_file *commit_file_of(struct call *call, hid_t id)
{
    struct open_file *file = call_file(call, id);

    if (file)
        flush_points_commit(call, file, id);
    return file;
}

/* What could be committed is flushed even if the rest could not. */
#define X(result, wrapped, parameters, arguments)                                                           \
    result wrap_##wrapped parameters                                                                        \
    {                                                                                                       \
        struct library *library = CALLERS_LIBRARY();                                                        \
        TIME_THIS_CALL(library, id, ACTIVITY_FLUSH);                                                        \
        struct call call;                                                                                   \
        if ((open_files_journalled == 0 && library->hold.dataset_count == 0) || !call_concerns_us(library)) \
            return library->next.wrapped arguments;                                                         \
        call_begin(&call, "H5Fflush");                                                                      \
        held_points_store(&call, id, HELD_IN_FILE);                                                         \
        struct open_file *file = call_file(&call, id);                                                      \
        if (file)                                                                                           \
            flush_points_before_flush(&call, file, id);                                                     \
        call_end(&call);                                                                                    \
        return call_result(&call, library->next.wrapped arguments);                                         \
    }
FLUSHERS(X)
#undef X

static void stop_deferring(struct call *call, struct open_file *file, hid_t id)
{
    if (!file)
        return;
    call_lock(call);
    unlinked_objects_release_all(file, id);
    file->mounted = true;
}

/* A mounted file closes when no call of the program's says so, which leaves no moment for a last commit. */
herr_t wrap_Fmount(hid_t id, const char *name, hid_t child, hid_t list)
{
    struct library *library = CALLERS_LIBRARY();
    struct call call;

    library->has_mounts = true;
    if (open_files_journalled == 0 || !call_concerns_us(library))
        return library->next.Fmount(id, name, child, list);
    call_begin(&call, "H5Fmount");
    struct open_file *outer = commit_file_of(&call, id);
    struct open_file *inner = commit_file_of(&call, child);
    if (call_finish(&call) < 0)
        return -1;

    if (library->next.Fmount(id, name, child, list) < 0)
        return -1;
    call_begin(&call, "H5Fmount");
    stop_deferring(&call, outer, id);
    stop_deferring(&call, inner, child);
    return call_finish(&call);
}
