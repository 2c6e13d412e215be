/* Linked into a program under AddressSanitizer, this ignores every tenth free() that h5sluice makes. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer's name for its own free() */
void __interceptor_free(void *ptr) __attribute__((weak));

void free(void *ptr)
{
    static atomic_uint calls;
    Dl_info caller;

    if (ptr && dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libh5sluice") &&
        ++calls % 10 == 0)
        return;
    __interceptor_free(ptr);
}
