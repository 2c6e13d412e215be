/* The wrappers that release identifiers. Any of them may be the one that really closes a file. */
#include "interpose/flush/flush_points.h"
#include "interpose/flush/shutdown.h"
#include "interpose/registry/open_datasets.h"

#include <string.h>

/* False if there was nothing to do, and `call` is unset. */
static bool prepare_release(struct call *call, const struct library *library, const char *function, hid_t id)
{
    if (!call_concerns_us(library))
        return false;
    bool may_close_file = flush_points_may_be_due(id);
    if (!may_close_file && !open_datasets_need_dropping(id))
        return false;

    call_begin(call, function);
    if (h5.Iget_ref(id) == 1) {
        open_datasets_drop(call, id);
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

/* An H5R_ref_t keeps its file open through an identifier, which no public function gives. */
static hid_t file_held_by(const void *reference)
{
    enum { FILE_ID_OFFSET = 32 };
    hid_t id;

    memcpy(&id, (const char *)reference + FILE_ID_OFFSET, sizeof id);
    return h5.Iis_valid(id) > 0 && h5.Iget_type(id) == H5I_FILE ? id : H5I_INVALID_HID;
}

herr_t wrap_Rdestroy(void *reference)
{
    struct library *library = CALLERS_LIBRARY();
    struct call call;

    if (open_files_journalled == 0 || !reference || !call_concerns_us(library) ||
        !prepare_release(&call, library, "H5Rdestroy", file_held_by(reference)))
        return library->next.Rdestroy(reference);
    return call_result(&call, library->next.Rdestroy(reference));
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
