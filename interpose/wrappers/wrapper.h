/* What the wrappers of HDF5's functions share. */
#ifndef INTERPOSE_WRAPPERS_WRAPPER_H
#define INTERPOSE_WRAPPERS_WRAPPER_H

#include "interpose/registry/call.h"

/* Declares `library` and `call`. If the call does not concern us, it is forwarded, and the wrapper returns.
 */
#define BEGIN_OR_FORWARD(name, arguments, activity)        \
    struct library *library = CALLERS_LIBRARY();           \
    struct call call;                                      \
    if (!call_begin(&call, library, "H5" #name, activity)) \
    return library->next.name arguments

/* With HDF5's own connector, an _async call is complete when it returns, so any form may stand for another.
 */
#define FORWARD(name, arguments) CALL_FORWARD(&call, library->next.name arguments)

#endif
