/* The wrappers of calls that change the attributes by which a dataset is rounded. */
#include "aggregation/engine/rounding_marks.h"
#include "interpose/policy/route.h"
#include "support/log.h"

#include <string.h>

typedef void ruling_action(struct ruling *ruling, hid_t dataset);

static bool may_be_rounding(const struct library *library)
{
    return open_files_ruled > 0 && call_concerns_us(library);
}

/* Changing an attribute is collective. `object` is the name of what has it, as seen from `id`. */
static void act_on_owner(hid_t id, const char *object, ruling_action *act)
{
    struct call call;
    uint64_t address;

    call_begin(&call, "H5Awrite");
    const hid_t owner = call_file(&call, id) ? h5.Oopen(id, object, H5P_DEFAULT) : H5I_INVALID_HID;
    const struct open_file *file = owner >= 0 ? call_file(&call, owner) : NULL;
    if (file && file->file.rules && h5.Iget_type(owner) == H5I_DATASET &&
        real_hdf5_identify(owner, &address, NULL, &(struct failure){0})) {
        struct ruling *ruling = map_get(&file->file.rules->rulings, address);
        if (ruling && ruling->settings.keep_bits > 0)
            act(ruling, owner);
    }
    real_hdf5_release(owner);
    call_end(&call);
}

/* A program that copies a rounded dataset, or rounds by itself, makes the mark too, and must not find it
 * there. */
static void withdraw_mark(struct ruling *ruling, hid_t dataset)
{
    if (ruling->has_our_mark)
        h5.Adelete(dataset, ROUNDING_MARK);
    ruling->has_our_mark = false;
}

static bool has_changed_any(const struct rounding *before, const struct rounding *after)
{
    for (size_t i = 0; i < after->exact_count; i++) {
        struct rounding native = *before;
        uint64_t wide = after->exact[i];
        uint32_t narrow = (uint32_t)wide;

        native.is_swapped = false;
        rounding_apply(&native, native.element_bytes == sizeof narrow ? (void *)&narrow : &wide, 1);
        if (wide != after->exact[i] || narrow != (uint32_t)after->exact[i])
            return true;
    }
    return false;
}

static void read_marks(struct ruling *ruling, hid_t dataset)
{
    const struct rounding before = ruling->rounding;

    rounding_marks_read(ruling, dataset);
    if (!ruling->has_been_rounded || before.keep_bits == 0 || !has_changed_any(&before, &ruling->rounding))
        return;
    ruling->has_been_rounded = false;
    log_warning(
        "%s was told its missing value only after a write, which has rounded that value like any other; "
        "spare the dataset with keep_bits=all",
        route_label(&h5, dataset).text);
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
