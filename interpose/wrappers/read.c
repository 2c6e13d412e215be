/* The wrappers that read datasets, or one chunk of them. */
#include "interpose/policy/read.h"
#include "interpose/policy/storage_queries.h"
#include "interpose/wrappers/wrapper.h"

#define X(result, wrapped, parameters, pass)                                                               \
    result wrap_##wrapped parameters                                                                       \
    {                                                                                                      \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITY_READ);                                                    \
        if (!read_dataset_of(&call, id, (struct arguments){type, memory_space, file_space, list, buffer})) \
            FORWARD(wrapped, pass);                                                                        \
        return (result)call_end(&call);                                                                    \
    }
READERS(X)
#undef X

#define X(result, wrapped, parameters, pass)                                                             \
    result wrap_##wrapped parameters                                                                     \
    {                                                                                                    \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITY_READ);                                                  \
        if (!read_datasets(&call,                                                                        \
                           &(struct many_transfers){count, PASS_TRANSFER, (const void *const *)buffer})) \
            FORWARD(wrapped, pass);                                                                      \
        return (result)call_end(&call);                                                                  \
    }
MULTI_READERS(X)
#undef X

#define CHUNK_READER(wrapped, parameters, pass, capacity)                                       \
    herr_t wrap_##wrapped parameters                                                            \
    {                                                                                           \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITY_READ);                                         \
        if (!read_chunk(&call, id, corner, mask, out, capacity) && FORWARD(wrapped, pass) >= 0) \
            read_chunk_correct_mask(&call, corner, mask);                                       \
        return (herr_t)call_end(&call);                                                         \
    }
#define X(result, wrapped, parameters, pass) CHUNK_READER(wrapped, parameters, pass, NULL)
UNSIZED_CHUNK_READERS(X)
#undef X
CHUNK_READER(Dread_chunk2, (CHUNK_AT, size_t *capacity), (id, list, corner, mask, out, capacity), capacity)

/* That is the size that H5Dread_chunk2 gives without room. */
herr_t wrap_Dget_chunk_storage_size(hid_t id, const uint64_t *corner, uint64_t *bytes)
{
    BEGIN_OR_FORWARD(Dget_chunk_storage_size, (id, corner, bytes), ACTIVITIES);
    size_t size = 0;

    if (bytes && storage_queries_begin(&call, id, false) &&
        read_chunk(&call, id, corner, &(uint32_t){0}, NULL, &size))
        *bytes = size;
    else if (!call.failure.failed)
        FORWARD(Dget_chunk_storage_size, (id, corner, bytes));
    return (herr_t)call_end(&call);
}
