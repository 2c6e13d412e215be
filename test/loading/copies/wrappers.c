/* Wrappers that only forward, for a build of the binding alone. */
#include "interpose/binding/library.h"

herr_t wrap_Fclose(hid_t id)
{
    return CALLERS_LIBRARY()->next.Fclose(id);
}

herr_t wrap_Dclose(hid_t id)
{
    return CALLERS_LIBRARY()->next.Dclose(id);
}
