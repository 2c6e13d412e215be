#include "support/failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void failure_record_as(struct failure *failure, enum failure_kind kind, const char *format, ...)
{
    if (!failure || failure->failed)
        return;
    failure->failed = true;
    failure->kind = kind;

    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->cause, sizeof failure->cause, format, arguments);
    va_end(arguments);
}

static enum failure_kind kind_of(int error)
{
    if (error == ENOSPC || error == EDQUOT || error == EFBIG)
        return FAILURE_NO_SPACE;
    return error == ENOMEM ? FAILURE_NO_MEMORY : FAILURE_OTHER;
}

void failure_record_errno(struct failure *failure, int error, const char *format, ...)
{
    char action[FAILURE_CAUSE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(action, sizeof action, format, arguments);
    va_end(arguments);
    failure_record_as(failure, kind_of(error), "%s: %s", action, strerror(error));
}

bool failure_pass_on(struct failure *failure, const struct failure *cause)
{
    return !cause->failed || FAILURE_AS(failure, cause->kind, "%s", cause->cause);
}

void *failure_calloc(struct failure *failure, size_t count, size_t item_bytes)
{
    void *items = calloc(count ? count : 1, item_bytes ? item_bytes : 1);
    if (!items)
        failure_record_no_memory(failure, "%zu items of %zu bytes", count, item_bytes);
    return items;
}
