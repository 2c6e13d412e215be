/* The wrappers that delete, link, convert and copy objects or whole files, which may have writes pending. */
#include "interpose/flush/flush_points.h"
#include "interpose/flush/held_points.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/policy/same_name_check.h"
#include "interpose/registry/open_datasets.h"
#include "interpose/registry/serial_files.h"

struct deletion {
    struct open_file *file; /* NULL unless the deletion is in a file that defers */
    struct open_objects open;
};

static herr_t before_deletion(struct deletion *deletion, const struct library *library, const char *function,
                              hid_t id)
{
    struct call call;

    deletion->file = NULL;
    if (open_files_journalled == 0 || !call_concerns_us(library))
        return 0;
    call_begin(&call, function);
    struct open_file *file = call_file(&call, id);
    if (file && open_files_can_defer(file) && flush_points_commit(&call, file, id) &&
        unlinked_objects_before_deletion(&call, file, id, &deletion->open))
        deletion->file = file;
    return call_finish(&call);
}

static herr_t after_deletion(struct deletion *deletion, const char *function, herr_t status)
{
    struct call call;

    if (!deletion->file)
        return status;
    hid_t errors = error_stack_set_aside(status);
    call_begin(&call, function);
    call_lock(&call);
    unlinked_objects_after_deletion(&call, deletion->file, &deletion->open);
    call_end(&call);
    error_stack_put_back(errors);
    return call_result(&call, status);
}

#define X(result, wrapped, parameters, arguments)                                         \
    result wrap_##wrapped parameters                                                      \
    {                                                                                     \
        struct library *library = CALLERS_LIBRARY();                                      \
        struct deletion deletion;                                                         \
        if (before_deletion(&deletion, library, "H5" #wrapped, id) < 0)                   \
            return -1;                                                                    \
        return after_deletion(&deletion, "H5" #wrapped, library->next.wrapped arguments); \
    }
DELETERS(X)
#undef X

herr_t wrap_Olink(hid_t id, hid_t group, const char *name, hid_t link, hid_t access)
{
    struct library *library = CALLERS_LIBRARY();
    herr_t status = library->next.Olink(id, group, name, link, access);
    struct call call;

    if (status < 0 || !call_concerns_us(library))
        return status;
    call_begin(&call, "H5Olink");
    struct open_file *file = call_file(&call, id);
    if (file) {
        unlinked_objects_release(file, id);
        open_datasets_linked(&call, id);
    }
    const struct open_dataset *handle =
        file ? open_datasets_get_routed(&call, id, &(struct failure){0}) : NULL;
    if (handle && open_datasets_defer(handle)) {
        flush_points_gather(file, id, false);
        if (same_name_check(&call, handle, name))
            flush_points_checkpoint(file, id);
    }
    return call_finish(&call);
}

/* A copy is collective over the file that it goes to, which says nothing of other ranks. */
static herr_t before_copy(const struct library *library, hid_t from, hid_t to)
{
    struct call call;

    if (!call_concerns_us(library))
        return 0;
    call_begin(&call, "H5Ocopy");
    held_points_store(&call, from, HELD_ANYWHERE);
    struct open_file *target = call_file(&call, to);
    struct open_file *source = open_files_journalled > 0 ? call_file(&call, from) : NULL;
    if (target)
        open_files_note_filtered(target);

    /* The copy may take the address of a deleted dataset, and a name can lead into a mounted file. */
    call_lock(&call);
    for (struct open_file *file = open_files_after(NULL); file; file = open_files_after(file)) {
        file->file.store->note(&file->file, 0, STORE_CHANGED);
        if (!file->file.read_only)
            file_note_change(&file->file, 0);
    }
    if (source && open_files_can_defer(source)) {
        if (target && source->circle == target->circle)
            flush_points_commit(&call, source, from);
        else
            flush_points_require(&call, source, from, 0, NULL);
    }
    return call_finish(&call);
}

static herr_t after_copy(const struct library *library, hid_t to, herr_t status)
{
    struct call call;

    if (status < 0 || open_files_journalled == 0 || !call_concerns_us(library))
        return status;
    call_begin(&call, "H5Ocopy");
    struct open_file *target = call_file(&call, to);
    if (target && open_files_can_defer(target)) {
        flush_points_gather(target, to, false);
        flush_points_checkpoint(target, to);
    }
    return call_finish(&call);
}

#define X(result, wrapped, parameters, arguments)                              \
    result wrap_##wrapped parameters                                           \
    {                                                                          \
        struct library *library = CALLERS_LIBRARY();                           \
        return before_copy(library, from, to) < 0                              \
                   ? -1                                                        \
                   : after_copy(library, to, library->next.wrapped arguments); \
    }
COPIERS(X)
#undef X

/* A conversion may filter and move the chunks at a dataset's edges. */
static herr_t before_conversion(const struct library *library, const char *function, hid_t id)
{
    struct call call;

    if (!call_concerns_us(library))
        return 0;
    call_begin(&call, function);
    struct open_file *file = call_file(&call, id);
    if (file && held_points_store(&call, id, HELD_IN_FILE) && flush_points_commit(&call, file, id)) {
        file->file.store->note(&file->file, 0, STORE_CHANGED);
        file_note_change(&file->file, 0);
    }
    if (file && file->file.is_serial && !call.failure.failed && h5.Iget_type(id) == H5I_FILE)
        serial_files_stop(file); /* it is examined again when it is next met, and found to be under SWMR */
    return call_finish(&call);
}

#define X(result, wrapped, parameters, arguments)                                                        \
    result wrap_##wrapped parameters                                                                     \
    {                                                                                                    \
        struct library *library = CALLERS_LIBRARY();                                                     \
        return before_conversion(library, "H5" #wrapped, id) < 0 ? -1 : library->next.wrapped arguments; \
    }
CONVERTERS(X)
#undef X

/* One rank may take an image alone. */
ssize_t wrap_Fget_file_image(hid_t id, void *image, size_t capacity)
{
    struct library *library = CALLERS_LIBRARY();
    struct call call;

    if ((open_files_journalled == 0 && library->hold.dataset_count == 0) || !call_concerns_us(library))
        return library->next.Fget_file_image(id, image, capacity);
    call_begin(&call, "H5Fget_file_image");
    held_points_store(&call, id, HELD_IN_FILE);
    call.reading = true;
    struct open_file *file = call_file(&call, id);
    if (file && open_files_can_defer(file))
        flush_points_require(&call, file, id, 0, NULL);
    return call_finish(&call) < 0 ? -1 : library->next.Fget_file_image(id, image, capacity);
}
