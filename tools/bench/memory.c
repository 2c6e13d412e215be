#include "tools/bench/memory.h"

#include <fcntl.h>
#include <hdf5.h>
#include <malloc.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static double status_bytes(const char *key)
{
    double bytes = NAN;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        return NAN;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            bytes = strtod(line + strlen(key), NULL) * 1024;
    fclose(status);
    return bytes;
}

double memory_reset_peak(void)
{
    H5garbage_collect();
    malloc_trim(0);

    int control = open("/proc/self/clear_refs", O_WRONLY);
    if (control < 0)
        return NAN;
    bool reset = write(control, "5", 1) == 1; /* proc(5) gives the codes */
    close(control);
    return reset ? status_bytes("VmRSS:") : NAN;
}

double memory_peak_bytes(void)
{
    return status_bytes("VmHWM:");
}
