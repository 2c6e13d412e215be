/* Preloaded, it makes every file system look like Lustre. Its stripe is then the real one's block. */
#include <dlfcn.h>
#include <sys/statfs.h>

/* Only h5sluice is told so, or MPI-IO would look for a driver. */
int statfs(const char *file, struct statfs *buf)
{
    int (*real)(const char *, struct statfs *) = dlsym(RTLD_NEXT, "statfs");
    const int result = real(file, buf);
    Dl_info caller;

    if (result == 0 && dladdr(__builtin_return_address(0), &caller) &&
        __builtin_strstr(caller.dli_fname, "libh5sluice"))
        buf->f_type = 0x0bd00bd0;
    return result;
}
