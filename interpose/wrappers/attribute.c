/* The wrappers of calls that change the attributes by which a dataset is rounded. */
#include "aggregation/engine/rounding_marks.h"
#include "interpose/policy/added_pipeline.h"
#include "interpose/policy/late_missing.h"

#include <string.h>

typedef void ruling_action(struct call *call, struct ruling *ruling, hid_t dataset);

static bool may_be_rounding(const struct library *library)
{
    return open_files_ruled > 0 && call_concerns_us(library);
}

/*
 * Changing an attribute is collective. `object` is the name of what has it, as seen from `id`. Gives whether
 * we round that. `act` may be NULL.
 */
static bool act_on_owner(hid_t id, const char *object, ruling_action *act)
{
    bool is_rounded = false;
    struct call call;
    uint64_t address;

    call_begin(&call, "H5Awrite");
    const hid_t owner = call_file(&call, id) ? h5.Oopen(id, object, H5P_DEFAULT) : H5I_INVALID_HID;
    const struct open_file *file = owner >= 0 ? call_file(&call, owner) : NULL;
    if (file && file->file.rules && h5.Iget_type(owner) == H5I_DATASET &&
        real_hdf5_identify(owner, &address, NULL, NULL)) {
        struct ruling *ruling = map_get(&file->file.rules->rulings, address);
        is_rounded = ruling && ruling->rounding.keep_bits > 0;
        if (ruling && ruling->settings.keep_bits > 0 && act)
            act(&call, ruling, owner);
    }
    real_hdf5_release(owner);
    call_end(&call);
    return is_rounded;
}

/* A program that copies a rounded dataset, or rounds by itself, makes the mark too, and must not find it
 * there. */
static void withdraw_mark(struct call *call, struct ruling *ruling, hid_t dataset)
{
    (void)call;
    if (ruling->has_our_mark)
        h5.Adelete(dataset, ROUNDING_MARK);
    ruling->has_our_mark = false;
}

static void read_marks(struct call *call, struct ruling *ruling, hid_t dataset)
{
    const struct rounding before = ruling->rounding;

    rounding_marks_read(ruling, dataset);
    if (ruling->has_been_rounded && before.keep_bits > 0)
        late_missing_restore(call, dataset, &before, &ruling->rounding);
}

static void before_naming(const struct library *library, hid_t id, const char *object, const char *name)
{
    if (may_be_rounding(library) && name && strcmp(name, ROUNDING_MARK) == 0)
        act_on_owner(id, object, withdraw_mark);
}

static herr_t after_naming(const struct library *library, hid_t id, const char *object, const char *name,
                           herr_t status)
{
    if (status >= 0 && may_be_rounding(library) && rounding_marks_include(name))
        act_on_owner(id, object, read_marks);
    return status;
}

#define CREATOR(wrapped, parameters, arguments, object) \
    hid_t wrap_##wrapped parameters                     \
    {                                                   \
        struct library *library = CALLERS_LIBRARY();    \
        before_naming(library, id, object, name);       \
        return library->next.wrapped arguments;         \
    }
#define X(result, wrapped, parameters, arguments) CREATOR(wrapped, parameters, arguments, ".")
ATTRIBUTE_CREATORS(X)
#undef X
#define X(result, wrapped, parameters, arguments) CREATOR(wrapped, parameters, arguments, object)
ATTRIBUTE_CREATORS_BY_NAME(X)
#undef X

static herr_t after_write(const struct library *library, hid_t id, herr_t status)
{
    char name[sizeof ROUNDING_MARK + 1] = "";

    if (status >= 0 && may_be_rounding(library))
        h5.Aget_name(id, sizeof name, name);
    return after_naming(library, id, ".", name, status);
}

#define X(result, wrapped, parameters, arguments)                         \
    result wrap_##wrapped parameters                                      \
    {                                                                     \
        struct library *library = CALLERS_LIBRARY();                      \
        return after_write(library, id, library->next.wrapped arguments); \
    }
ATTRIBUTE_WRITERS(X)
#undef X

/* h5py writes an attribute under another name first. */
herr_t wrap_Arename(hid_t id, const char *old, const char *name)
{
    struct library *library = CALLERS_LIBRARY();

    before_naming(library, id, ".", name);
    return after_naming(library, id, ".", name, library->next.Arename(id, old, name));
}

herr_t wrap_Arename_by_name(hid_t id, const char *object, const char *old, const char *name, hid_t link)
{
    struct library *library = CALLERS_LIBRARY();

    before_naming(library, id, object, name);
    return after_naming(library, id, object, name,
                        library->next.Arename_by_name(id, object, old, name, link));
}

/*
 * netCDF-C asks for the mark so, and if it is there rounds what it writes by itself: missing_value too, and
 * the largest values to infinity. It still lists the mark among the attributes, which it opens in another
 * way.
 */
hid_t wrap_Aopen_by_name(hid_t id, const char *object, const char *name, hid_t access, hid_t link)
{
    struct library *library = CALLERS_LIBRARY();

    if (may_be_rounding(library) && name && strcmp(name, ROUNDING_MARK) == 0 &&
        added_pipeline_is_in_netcdf(__builtin_return_address(0)) && act_on_owner(id, object, NULL))
        return H5I_INVALID_HID;
    return library->next.Aopen_by_name(id, object, name, access, link);
}
