/* The wrappers that tell how much of a dataset is stored, and where. */
#include "interpose/policy/storage_queries.h"
#include "interpose/registry/lookup.h"
#include "interpose/wrappers/wrapper.h"

/* This function reports a failure as 0. */
uint64_t wrap_Dget_storage_size(hid_t id)
{
    BEGIN_OR_FORWARD(Dget_storage_size, (id), ACTIVITIES);
    uint64_t bytes = storage_queries_begin(&call, id, false) ? (uint64_t)FORWARD(Dget_storage_size, (id)) : 0;

    storage_queries_correct_size(&call, &bytes);
    return call_end(&call) < 0 ? 0 : bytes;
}

herr_t wrap_Dget_num_chunks(hid_t id, hid_t space, uint64_t *count)
{
    BEGIN_OR_FORWARD(Dget_num_chunks, (id, space, count), ACTIVITIES);
    if (storage_queries_begin(&call, id, false) && FORWARD(Dget_num_chunks, (id, space, count)) >= 0)
        storage_queries_correct_count(&call, count);
    return (herr_t)call_end(&call);
}

herr_t wrap_Dget_space_status(hid_t id, H5D_space_status_t *allocation)
{
    BEGIN_OR_FORWARD(Dget_space_status, (id, allocation), ACTIVITIES);
    if (storage_queries_begin(&call, id, false) && FORWARD(Dget_space_status, (id, allocation)) >= 0)
        storage_queries_correct_status(&call, allocation);
    return (herr_t)call_end(&call);
}

uint64_t wrap_Dget_offset(hid_t id)
{
    BEGIN_OR_FORWARD(Dget_offset, (id), ACTIVITIES);
    lookup_known(&call, id);
    storage_queries_correct_offset(&call);
    call_end(&call);
    return library->next.Dget_offset(id);
}

/* Our own size tells whether the chunk is there, also if the program asks for none. */
#define X(result, wrapped, parameters, pass)                                                \
    result wrap_##wrapped parameters                                                        \
    {                                                                                       \
        BEGIN_OR_FORWARD(wrapped, pass, ACTIVITIES);                                        \
        uint64_t own_bytes = 0;                                                             \
        bytes = bytes || !(mask || address) ? bytes : &own_bytes;                           \
        if (storage_queries_begin(&call, id, true) && FORWARD(wrapped, pass) >= 0 && bytes) \
            storage_queries_correct_chunk(&call, *bytes, mask, address, bytes);             \
        return (result)call_end(&call);                                                     \
    }
CHUNK_LOCATORS(X)
#undef X

struct iteration {
    struct call *call;
    chunk_visitor *visit;
    void *data;
};

static int visit_chunk(const uint64_t *corner, unsigned mask, uint64_t address, uint64_t bytes, void *context)
{
    const struct iteration *iteration = context;

    storage_queries_correct_chunk(iteration->call, bytes, &mask, &address, &bytes);
    return iteration->visit(corner, mask, address, bytes, iteration->data);
}

herr_t wrap_Dchunk_iter(hid_t id, hid_t list, chunk_visitor *visit, void *data)
{
    BEGIN_OR_FORWARD(Dchunk_iter, (id, list, visit, data), ACTIVITIES);
    if (storage_queries_begin(&call, id, true))
        FORWARD(Dchunk_iter, (id, list, visit ? visit_chunk : NULL, &(struct iteration){&call, visit, data}));
    return (herr_t)call_end(&call);
}
