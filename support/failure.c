#include "support/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void failure_record(struct failure *failure, const char *format, ...)
{
    if (failure->failed)
        return;
    failure->failed = true;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->cause, sizeof failure->cause, format, arguments);
    va_end(arguments);
}

/* The second is how HDF5 says it, when it runs a filter or a conversion for us. */
bool failure_is_lack_of_memory(const struct failure *failure)
{
    return failure->failed &&
           (strstr(failure->cause, OUT_OF_MEMORY) || strstr(failure->cause, "allocation failed"));
}

void *failure_calloc(struct failure *failure, size_t count, size_t item_bytes)
{
    void *items = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!items)
        failure_record(failure, OUT_OF_MEMORY " for %zu items of %zu bytes", count, item_bytes);
    return items;
}
