/* Another tool's wrapper, which adds 10 to the result. */
#include <dlfcn.h>

int H5Fclose(long long id)
{
    return 10 + ((int (*)(long long))dlsym(RTLD_NEXT, "H5Fclose"))(id);
}
