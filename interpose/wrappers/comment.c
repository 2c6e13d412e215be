/* The wrappers that keep a split dataset's record at the start of its comment, and out of the program's
 * sight. */
#include "interpose/binding/environment.h"
#include "interpose/policy/split_record.h"
#include "interpose/registry/call.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The object that a call names, and the start of its comment. */
struct commented {
    struct library *library;
    hid_t id;
    const char *name;
    hid_t access;

    char start[SPLIT_RECORD_BYTES];
    size_t record_bytes;
    size_t comment_bytes; /* with the record */
};

static ssize_t read_comment(const struct commented *object, char *out, size_t capacity)
{
    return object->library->next.Oget_comment_by_name(object->id, object->name, out, capacity,
                                                      object->access);
}

/* Reads only the headers that the program's own call does. */
static bool has_record(struct commented *object)
{
    struct hush hush;

    if (call_is_nested() || (!call_concerns_us(object->library) && environment_is_disabled()))
        return false;
    const struct real_hdf5 *table = library_table(object->library);
    if (!table)
        return false;
    error_stack_hush(&hush, table);
    const ssize_t length = read_comment(object, object->start, sizeof object->start - 1);
    error_stack_restore(&hush);
    object->comment_bytes = (size_t)length;
    object->record_bytes = length > 0 ? split_record_length(object->start) : 0;
    return object->record_bytes > 0;
}

static herr_t set_after_record(const struct commented *object, const char *text)
{
    const size_t text_bytes = text ? strlen(text) : 0;
    char *comment = calloc(object->record_bytes + text_bytes + 1, 1);

    if (!comment)
        return -1;
    memcpy(comment, object->start, object->record_bytes);
    if (text)
        memcpy(comment + object->record_bytes, text, text_bytes + 1);
    const herr_t status =
        object->library->next.Oset_comment_by_name(object->id, object->name, comment, object->access);
    free(comment);
    return status;
}

static ssize_t get_after_record(const struct commented *object, char *out, size_t capacity)
{
    char *comment = calloc(object->comment_bytes + 1, 1);
    const bool read = comment && read_comment(object, comment, object->comment_bytes + 1) >= 0;

    if (read && out)
        snprintf(out, capacity, "%s", comment + object->record_bytes);
    free(comment);
    return read ? (ssize_t)(object->comment_bytes - object->record_bytes) : -1;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists. */
#define WRAPPER(result, wrapped, parameters, arguments, path, list, work)                                 \
    result wrap_##wrapped parameters                                                                      \
    {                                                                                                     \
        struct commented object = {.library = CALLERS_LIBRARY(), .id = id, .name = path, .access = list}; \
        return has_record(&object) ? (result)work : object.library->next.wrapped arguments;               \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#define SET set_after_record(&object, text)
#define GET get_after_record(&object, out, capacity)

/* clang-format off */
WRAPPER(herr_t, Oset_comment, (hid_t id, const char *text), (id, text), ".", H5P_DEFAULT, SET)
WRAPPER(herr_t, Oset_comment_by_name, (hid_t id, const char *name, const char *text, hid_t access),
        (id, name, text, access), name, access, SET)
WRAPPER(herr_t, Gset_comment, (hid_t id, const char *name, const char *text), (id, name, text), name,
        H5P_DEFAULT, SET)
WRAPPER(ssize_t, Oget_comment, (hid_t id, char *out, size_t capacity), (id, out, capacity), ".", H5P_DEFAULT, GET)
WRAPPER(ssize_t, Oget_comment_by_name, (hid_t id, const char *name, char *out, size_t capacity, hid_t access),
        (id, name, out, capacity, access), name, access, GET)
WRAPPER(int, Gget_comment, (hid_t id, const char *name, size_t capacity, char *out), (id, name, capacity, out),
        name, H5P_DEFAULT, GET)
/* clang-format on */
