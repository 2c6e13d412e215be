#include "tools/launcher/complain.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

int complain(enum exit_status status, const char *format, ...)
{
    char message[PIPE_BUF - sizeof "h5sluice: \n"];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    fprintf(stderr, "h5sluice: %s\n", message);
    return (int)status;
}
