/* The wrappers that delete, link and copy objects, which may have writes pending. */
#include "interpose/flush/flush_points.h"
#include "interpose/flush/unlinked_objects.h"
#include "interpose/registry/open_datasets.h"

/* Sets `file` if the deletion is in one that defers. */
static herr_t before_deletion(const struct library *library, const char *function, hid_t id,
                              struct open_file **file)
{
    struct call call;

    *file = NULL;
    if (open_files_journalled == 0 || !call_concerns_us(library))
        return 0;
    call_begin(&call, function);
    struct open_file *found = call_file(&call, id);
    if (found && open_files_can_defer(found) && flush_points_commit(&call, found, id))
        *file = found;
    return call_finish(&call);
}

static herr_t after_deletion(struct open_file *file, const char *function, hid_t id, herr_t status)
{
    struct call call;

    if (status < 0 || !file)
        return status;
    call_begin(&call, function);
    call_lock(&call);
    unlinked_objects_keep_all(&call, file, id);
    return call_finish(&call);
}

#define X(result, wrapped, parameters, arguments)                                        \
    result wrap_##wrapped parameters                                                     \
    {                                                                                    \
        struct library *library = CALLERS_LIBRARY();                                     \
        struct open_file *file;                                                          \
        if (before_deletion(library, "H5" #wrapped, id, &file) < 0)                      \
            return -1;                                                                   \
        return after_deletion(file, "H5" #wrapped, id, library->next.wrapped arguments); \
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
    call_end(&call);
    return status;
}

/* A copy is collective over the file that it goes to, which says nothing of other ranks. */
static herr_t before_copy(const struct library *library, hid_t from, hid_t to)
{
    struct call call;

    if (!call_concerns_us(library))
        return 0;
    call_begin(&call, "H5Ocopy");
    struct open_file *target = call_file(&call, to);
    struct open_file *source = open_files_journalled > 0 ? call_file(&call, from) : NULL;
    if (target)
        open_files_note_filtered(target);

    /* The copy may take the address of a deleted dataset, and a name can lead into a mounted file. */
    call_lock(&call);
    for (struct open_file *file = open_files_after(NULL); file; file = open_files_after(file))
        file->file.store->note(&file->file, 0, STORE_CHANGED);
    if (source && open_files_can_defer(source)) {
        if (target && source->circle == target->circle)
            flush_points_commit(&call, source, from);
        else
            flush_points_require(&call, source, from, 0, NULL);
    }
    return call_finish(&call);
}

#define X(result, wrapped, parameters, arguments)                                         \
    result wrap_##wrapped parameters                                                      \
    {                                                                                     \
        struct library *library = CALLERS_LIBRARY();                                      \
        return before_copy(library, from, to) < 0 ? -1 : library->next.wrapped arguments; \
    }
COPIERS(X)
#undef X
