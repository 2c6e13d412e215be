#include "interpose/wrappers/visit.h"

bool visit_begin(struct visit *visit, const struct library *library, const char *function, hid_t id)
{
    if (!call_concerns_us(library) || !open_datasets_may_be_routed(id))
        return false;
    visit->failure = (struct failure){0};
    call_begin(&visit->call, function);
    visit->handle = open_datasets_get_routed(&visit->call, id, &visit->failure);
    if (visit->handle)
        visit->dataset = &visit->handle->dataset;
    else
        call_end(&visit->call);
    return visit->handle;
}

bool visit_defers(const struct visit *visit)
{
    return !visit->failure.failed && open_datasets_defer(visit->handle);
}

herr_t visit_finish(struct visit *visit)
{
    if (visit->failure.failed)
        call_fail(&visit->call, visit->dataset->file, visit->dataset->label, &visit->failure);
    return call_finish(&visit->call);
}
