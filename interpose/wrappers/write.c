/* The wrappers that write to datasets, or change their extent. */
#include "interpose/policy/write.h"
#include "interpose/paths/route.h"
#include "interpose/wrappers/wrapper.h"

#define X(result, wrapped, parameters, pass)                                                             \
    result wrap_##wrapped parameters                                                                     \
    {                                                                                                    \
        struct library *library = CALLERS_LIBRARY();                                                     \
        struct call call;                                                                                \
        if (!call_begin(&call, library, "H5Dwrite", ACTIVITY_WRITE))                                     \
            return route_record_untracked(library, id), library->next.wrapped pass;                      \
        if (!write_dataset(&call, id, (struct arguments){type, memory_space, file_space, list, buffer})) \
            FORWARD(wrapped, pass);                                                                      \
        return (result)call_end(&call);                                                                  \
    }
WRITERS(X)
#undef X

#define X(result, wrapped, parameters, pass)                                                \
    result wrap_##wrapped parameters                                                        \
    {                                                                                       \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITY_WRITE);                                    \
        if (!write_datasets(&call, &(struct many_transfers){count, PASS_TRANSFER, buffer})) \
            FORWARD(wrapped, pass);                                                         \
        return (result)call_end(&call);                                                     \
    }
MULTI_WRITERS(X)
#undef X

herr_t wrap_Dwrite_chunk(hid_t id, hid_t list, uint32_t mask, const uint64_t *corner, size_t bytes,
                         const void *stored)
{
    BEGIN_OR_FORWARD(Dwrite_chunk, (id, list, mask, corner, bytes, stored), ACTIVITY_WRITE);
    if (!write_chunk(&call, id, (struct chunk_write){list, mask, corner, bytes, stored, false}))
        FORWARD(Dwrite_chunk, (id, list, mask, corner, bytes, stored));
    return (herr_t)call_end(&call);
}

#define RESIZER(wrapped, parameters, pass, only_grow)     \
    herr_t wrap_##wrapped parameters                      \
    {                                                     \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITY_RESIZE); \
        if (!write_extent(&call, id, extent, only_grow))  \
            FORWARD(wrapped, pass);                       \
        return (herr_t)call_end(&call);                   \
    }
#define X(result, wrapped, parameters, pass) RESIZER(wrapped, parameters, pass, false)
RESIZERS(X)
#undef X
RESIZER(Dextend, (hid_t id, const uint64_t *extent), (id, extent), true)
