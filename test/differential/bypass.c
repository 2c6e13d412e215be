#include "bypass.h"

#include <dlfcn.h>

bool bypass_is_on;

void *bypass_find(const char *name)
{
    static void *hdf5;
    Dl_info unwrapped;

    if (!hdf5) {
        EXPECT(dladdr(dlsym(RTLD_DEFAULT, "H5Sselect_none"), &unwrapped));
        EXPECT((hdf5 = dlopen(unwrapped.dli_fname, RTLD_LAZY | RTLD_NOLOAD)));
    }
    void *function = dlsym(hdf5, name);
    EXPECT(function);
    return function;
}
