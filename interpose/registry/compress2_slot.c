#include "interpose/registry/compress2_slot.h"

#include "interpose/registry/call.h"
#include "support/imports.h"

#include <string.h>
#include <zlib.h>

#define PARAMETERS Bytef *out, uLongf *out_bytes, const Bytef *in, uLong in_bytes, int level

/* Each HDF5 may have a zlib of its own. The filter uses the result, so this is no tail call. */
static const struct library *library_at(uintptr_t caller)
{
    const struct library *library = library_after(NULL);

    while (caller < library->range.start || caller >= library->range.end)
        library = library_after(library);
    return library;
}

static int answer(PARAMETERS)
{
    const struct library *library = library_at((uintptr_t)__builtin_return_address(0));
    const struct call_subject *subject = call_subject();
    struct open_dataset *open = subject->library == library ? subject->dataset : NULL;
    size_t bytes = *out_bytes;
    int (*zlib)(PARAMETERS);

    if (open && open->path == PATH_SERIAL &&
        gzip_filter_encode(&open->writes.ahead, &open->dataset, (unsigned)level, in, in_bytes, out, &bytes)) {
        *out_bytes = bytes;
        return Z_OK;
    }
    memcpy(&zlib, &registry_of(library)->zlib_compress2, sizeof zlib);
    return zlib(out, out_bytes, in, in_bytes, level);
}

void compress2_slot_take(const struct library *library)
{
    int (*const function)(PARAMETERS) = answer;
    struct registry *registry = registry_of(library);
    void *replacement;

    memcpy(&replacement, &function, sizeof replacement);
    if (!registry->has_tried_slot)
        imports_replace(library->object, "compress2", replacement, &registry->zlib_compress2);
    registry->has_tried_slot = true;
}
