/* The wrappers that create, open, link and copy objects. */
#include "interpose/binding/lent_filters.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/copying.h"
#include "interpose/policy/creation.h"
#include "interpose/policy/opening.h"
#include "interpose/wrappers/wrapper.h"

/* Even with no file of ours, HDF5 may need our filters. */
static hid_t opened_elsewhere(struct library *library, hid_t id)
{
    if (id >= 0)
        lent_filters_offer_for_object(library, id);
    return id;
}

#define OPENER(wrapped, parameters, pass, ...)                                                              \
    hid_t wrap_##wrapped parameters                                                                         \
    {                                                                                                       \
        struct library *library = CALLERS_LIBRARY();                                                        \
        struct call call;                                                                                   \
        if (!call_begin(&call, library, "H5" #wrapped, ACTIVITIES))                                         \
            return opened_elsewhere(library, library->next.wrapped pass);                                   \
        hid_t object =                                                                                      \
            opening_needs_quiet_try(&call) ? opening_end_quiet_try(&call, library->next.wrapped pass) : -1; \
        object = opening_finish(&call, &(struct opening){__VA_ARGS__},                                      \
                                object < 0 ? FORWARD(wrapped, pass) : object);                              \
        return call_end(&call) < 0 ? H5I_INVALID_HID : object;                                              \
    }
#define X(result, wrapped, parameters, pass) OPENER(wrapped, parameters, pass, id, name, access, true)
OPENERS_BY_NAME(X)
#undef X
#define X(result, wrapped, parameters, pass) OPENER(wrapped, parameters, pass, .by_name = true)
OPENERS_BY_INDEX(X)
#undef X
#define X(result, wrapped, parameters, pass) OPENER(wrapped, parameters, pass, .by_name = false)
OPENERS_BY_ADDRESS(X)
#undef X
OPENER(Dopen1, (hid_t id, const char *name), (id, name), id, name, H5P_DEFAULT, true)

/* HDF5 refuses a name that is NULL, which for us would mean an anonymous dataset. */
#define CREATOR(wrapped, parameters, pass, is_valid, ...)                             \
    hid_t wrap_##wrapped parameters                                                   \
    {                                                                                 \
        struct library *library = CALLERS_LIBRARY();                                  \
        struct creation asked = {__VA_ARGS__};                                        \
        struct call call;                                                             \
        lent_filters_offer_for_list(library, creation);                               \
        if (!(is_valid) || !call_begin(&call, library, "H5Dcreate", ACTIVITY_CREATE)) \
            return library->next.wrapped pass;                                        \
        const hid_t amended = creation_amend(&call, &asked);                          \
        const hid_t object = amended < 0 ? FORWARD(wrapped, pass) : amended;          \
        creation_finish(&call, &asked, object);                                       \
        return call_end(&call) < 0 ? H5I_INVALID_HID : object;                        \
    }
#define X(result, wrapped, parameters, pass) \
    CREATOR(wrapped, parameters, pass, name, id, name, type, space, link, creation, .access_list = access)
CREATORS(X)
#undef X
CREATOR(Dcreate1, (hid_t id, const char *name, hid_t type, hid_t space, hid_t creation),
        (id, name, type, space, creation), name, id, name, type, space, .creation_list = creation)
CREATOR(Dcreate_anon, (hid_t id, hid_t type, hid_t space, hid_t creation, hid_t access),
        (id, type, space, creation, access), true, id, NULL, type, space, .creation_list = creation,
        .access_list = access)

hid_t wrap_Gcreate_anon(hid_t id, hid_t creation, hid_t access)
{
    BEGIN_OR_FORWARD(Gcreate_anon, (id, creation, access), ACTIVITIES);
    creation_keep_unlinked(&call, FORWARD(Gcreate_anon, (id, creation, access)));
    return call_end(&call);
}

herr_t wrap_Olink(hid_t id, hid_t group, const char *name, hid_t link, hid_t access)
{
    BEGIN_OR_FORWARD(Olink, (id, group, name, link, access), ACTIVITIES);
    if (FORWARD(Olink, (id, group, name, link, access)) >= 0)
        creation_link(&call, id, name);
    return (herr_t)call_end(&call);
}

#define X(result, wrapped, parameters, pass)                                              \
    result wrap_##wrapped parameters                                                      \
    {                                                                                     \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITIES);                                      \
        if (copying_begin(&call, from, name, to, options) && FORWARD(wrapped, pass) >= 0) \
            copying_finish(&call, to, new_name);                                          \
        return (result)call_end(&call);                                                   \
    }
COPIERS(X)
#undef X

hid_t wrap_Dget_create_plist(hid_t id)
{
    BEGIN_OR_FORWARD(Dget_create_plist, (id), ACTIVITIES);
    added_pipeline_hide_from_netcdf(&call, __builtin_return_address(0), id, FORWARD(Dget_create_plist, (id)));
    return call_end(&call);
}
