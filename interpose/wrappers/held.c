/* The wrappers whose only work is to store held chunks first. */
#include "interpose/flush/held_points.h"

#define WRAPPER(wrapped, parameters, arguments, scope)                \
    herr_t wrap_##wrapped parameters                                  \
    {                                                                 \
        struct library *library = CALLERS_LIBRARY();                  \
        struct call call;                                             \
        held_points_before(&call, library, "H5" #wrapped, id, scope); \
        return call_result(&call, library->next.wrapped arguments);   \
    }

#define X(result, wrapped, parameters, arguments) WRAPPER(wrapped, parameters, arguments, HELD_IN_DATASET)
OBJECT_FLUSHERS(X)
#undef X

#define X(result, wrapped, parameters, arguments) WRAPPER(wrapped, parameters, arguments, HELD_FULL_IN_FILE)
FILE_MEASURERS(X)
#undef X
