#include "support/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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

void *failure_calloc(struct failure *failure, size_t count, size_t item_bytes)
{
    void *items = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!items)
        failure_record(failure, "out of memory for %zu items of %zu bytes", count, item_bytes);
    return items;
}
