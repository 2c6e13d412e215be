/* The wrappers that open files and shut HDF5 down, and those that need our filters to be there. */
#include "interpose/binding/lent_filters.h"
#include "interpose/flush/shutdown.h"
#include "interpose/policy/file_opening.h"

#define OPENER(wrapped, parameters, pass, is_new)                                                     \
    hid_t wrap_##wrapped parameters                                                                   \
    {                                                                                                 \
        struct file_opening opening = {CALLERS_LIBRARY(), name, flags, is_new, .asked_list = access}; \
        if (!file_opening_begin(&opening))                                                            \
            return H5I_INVALID_HID;                                                                   \
        access = opening.access_list;                                                                 \
        return file_opening_finish(&opening, opening.library->next.wrapped pass);                     \
    }
#define X(result, wrapped, parameters, pass) OPENER(wrapped, parameters, pass, true)
FILE_CREATORS(X)
#undef X
#define X(result, wrapped, parameters, pass) OPENER(wrapped, parameters, pass, false)
FILE_OPENERS(X)
#undef X

#define X(result, wrapped, parameters, pass)         \
    result wrap_##wrapped parameters                 \
    {                                                \
        struct library *library = CALLERS_LIBRARY(); \
        lent_filters_offer(library, filter);         \
        return library->next.wrapped pass;           \
    }
FILTER_USERS(X)
#undef X

/* No error can be left on the stack here, because that would start HDF5 again. */
herr_t wrap_close(void)
{
    struct library *library = CALLERS_LIBRARY();
    const bool committed = library != library_served() || shutdown_commit();
    const herr_t status = library->next.close();

    return committed ? status : -1;
}
