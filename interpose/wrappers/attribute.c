/* The wrappers of calls that change the attributes by which a dataset is rounded. */
#include "aggregation/engine/rounding_marks.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/attributes.h"
#include "interpose/wrappers/wrapper.h"

#include <string.h>

#define CREATOR(wrapped, parameters, pass, owner)                \
    hid_t wrap_##wrapped parameters                              \
    {                                                            \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITIES);             \
        struct attribute_change change;                          \
        attributes_begin(&call, &change, id, owner, name, true); \
        attributes_end(&call, &change);                          \
        FORWARD(wrapped, pass);                                  \
        return call_end(&call);                                  \
    }
#define X(result, wrapped, parameters, pass) CREATOR(wrapped, parameters, pass, ".")
ATTRIBUTE_CREATORS(X)
#undef X
CREATOR(Acreate_by_name, (hid_t id, const char *object, ATTRIBUTE, hid_t link),
        (id, object, PASS_ATTRIBUTE, link), object)

#define X(result, wrapped, parameters, pass)         \
    result wrap_##wrapped parameters                 \
    {                                                \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITIES); \
        struct attribute_change change;              \
        attributes_begin_write(&call, &change, id);  \
        FORWARD(wrapped, pass);                      \
        attributes_learn(&call, &change);            \
        attributes_end(&call, &change);              \
        return (result)call_end(&call);              \
    }
ATTRIBUTE_WRITERS(X)
#undef X

/* h5py writes an attribute under another name first, and after a failure expects to find that. */
#define RENAMER(wrapped, parameters, pass, owner_name)                \
    herr_t wrap_##wrapped parameters                                  \
    {                                                                 \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITIES);                  \
        struct attribute_change change;                               \
        attributes_begin(&call, &change, id, owner_name, name, true); \
        FORWARD(wrapped, pass);                                       \
        if (!attributes_learn(&call, &change))                        \
            attributes_rename_back(&call, &change, name, old);        \
        attributes_end(&call, &change);                               \
        return (herr_t)call_end(&call);                               \
    }
RENAMER(Arename, (hid_t id, const char *old, const char *name), (id, old, name), ".")
RENAMER(Arename_by_name, (hid_t id, const char *object, const char *old, const char *name, hid_t link),
        (id, object, old, name, link), object)

/*
 * netCDF-C asks for the mark so, and if it is there rounds what it writes by itself: missing_value too, and
 * the largest values to infinity. It still lists the mark among the attributes, which it opens in another
 * way.
 */
hid_t wrap_Aopen_by_name(hid_t id, const char *object, const char *name, hid_t access, hid_t link)
{
    BEGIN_OR_FORWARD(Aopen_by_name, (id, object, name, access, link), ACTIVITIES);
    struct attribute_change change;
    const bool asks_for_mark = name && strcmp(name, ROUNDING_MARK) == 0 && call.registry->watched_files > 0 &&
                               added_pipeline_is_in_netcdf(__builtin_return_address(0));

    attributes_begin(&call, &change, id, object, asks_for_mark ? name : NULL, false);
    const bool is_hidden = change.owner >= 0 && change.before.keep_bits > 0;
    attributes_end(&call, &change);
    const hid_t attribute =
        is_hidden ? H5I_INVALID_HID : FORWARD(Aopen_by_name, (id, object, name, access, link));
    call_end(&call);
    return attribute;
}
