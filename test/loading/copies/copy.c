/* Passes for a copy of HDF5 and of MPI. Each function returns COPY. */
#include <stdio.h>

#ifndef COPY
#define COPY 1
#endif

int H5get_libversion(unsigned *major, unsigned *minor, unsigned *release)
{
    *major = 1;
    *minor = 8;
    *release = 0;
    return 0;
}

int H5Fclose(long long id)
{
    return id == 7 ? COPY : -1;
}

int H5Dclose(long long id)
{
    return id == 7 ? COPY : -1;
}

#if COPY == 2
int H5Fclose_async(const char *source, const char *function, unsigned line, long long id, long long events)
{
    return !source && !function && line == 5 && id == 7 && events == 9 ? COPY : -1;
}
#endif

int MPI_File_sync(long long handle)
{
    return handle == 7 ? COPY : -1;
}

__attribute__((destructor)) static void say_unloaded(void)
{
    printf("-%d\n", COPY);
}
