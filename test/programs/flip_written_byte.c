/* A preload that damages data: at the second H5Dwrite of a process, it flips a bit in the buffer. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <hdf5.h>

herr_t H5Dwrite(hid_t dataset, hid_t type, hid_t memory_space, hid_t file_space, hid_t transfer,
                const void *values)
{
    static int calls;
    __typeof__(H5Dwrite) *next = dlsym(RTLD_NEXT, "H5Dwrite");
    if (++calls == 2)
        ((unsigned char *)values)[5] ^= 1;
    return next(dataset, type, memory_space, file_space, transfer, values);
}
