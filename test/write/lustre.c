/* Preloaded, it makes every file system look like Lustre. Its stripe is then the real one's block. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/statfs.h>

/* Only h5sluice is told so, or MPI-IO would look for a driver. */
int statfs(const char *path, struct statfs *status)
{
    int (*real)(const char *, struct statfs *) = dlsym(RTLD_NEXT, "statfs");
    const int result = real(path, status);
    Dl_info caller;

    if (result == 0 && dladdr(__builtin_return_address(0), &caller) &&
        __builtin_strstr(caller.dli_fname, "libh5sluice"))
        status->f_type = 0x0bd00bd0;
    return result;
}
