/* A library in HDF5's plugin path that says when it is opened. */
#include <stdio.h>

__attribute__((constructor)) static void announce(void)
{
    puts("plugin opened");
}
