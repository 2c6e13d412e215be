#include "filters/libraries.h"

#include "support/numbers.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

struct entry_point {
    const char *name;
    void *field;
};

struct library {
    const char *soname;
    const struct entry_point *entry_points;
    size_t entry_point_count;
    const void *functions;
    void (*adopt)(const void *functions); /* sets up a copy that is ours alone */
    atomic_bool tried;
    bool loaded;
};

static pthread_mutex_t loading = PTHREAD_MUTEX_INITIALIZER;

/* glibc has room for few namespaces, so all our libraries share one. */
static Lmid_t private_namespace = LM_ID_NEWLM;

static bool bind_entry_points(const struct library *library, void *handle)
{
    if (!handle)
        return false;
    for (size_t i = 0; i < library->entry_point_count; i++) {
        void *symbol = dlsym(handle, library->entry_points[i].name);
        if (!symbol) {
            dlclose(handle);
            return false;
        }
        memcpy(library->entry_points[i].field, &symbol, sizeof symbol);
    }
    return true;
}

static bool load_private_copy(const struct library *library)
{
    void *handle = dlmopen(private_namespace, library->soname, RTLD_NOW);
    if (!bind_entry_points(library, handle))
        return false;
    dlinfo(handle, RTLD_DI_LMID, &private_namespace);
    if (library->adopt)
        library->adopt(library->functions);
    return true;
}

/* The plain dlopen() is for a process that has run out of namespaces or of static TLS. */
static bool load(const struct library *library)
{
    int saved_errno = errno;
    bool loaded = bind_entry_points(library, dlopen(library->soname, RTLD_LAZY | RTLD_NOLOAD)) ||
                  load_private_copy(library) ||
                  bind_entry_points(library, dlopen(library->soname, RTLD_NOW | RTLD_LOCAL));
    dlerror();
    errno = saved_errno;
    return loaded;
}

static bool available(struct library *library)
{
    if (!atomic_load_explicit(&library->tried, memory_order_acquire)) {
        pthread_mutex_lock(&loading);
        if (!library->tried)
            library->loaded = load(library);
        library->tried = true;
        pthread_mutex_unlock(&loading);
    }
    return library->loaded;
}

#define ENTRY_POINT(prefix, name) {#prefix #name, &functions.name},

#define LOADER(name, file, list, adopter)                                                        \
    const struct name##_library *libraries_##name(void)                                          \
    {                                                                                            \
        static struct name##_library functions;                                                  \
        static const struct entry_point entry_points[] = {list(ENTRY_POINT)};                    \
        static struct library library = {file, entry_points, COUNT_OF(entry_points), &functions, \
                                         .adopt = (adopter)};                                    \
        return available(&library) ? &functions : NULL;                                          \
    }

/* libdeflate's allocator is global, so the program's copy must keep its own. */
static void adopt_libdeflate(const void *functions)
{
    ((const struct libdeflate_library *)functions)->set_memory_allocator(malloc, free);
}

LOADER(zlib, "libz.so.1", ZLIB_FUNCTIONS, NULL)
LOADER(libdeflate, "libdeflate.so.0", LIBDEFLATE_FUNCTIONS, adopt_libdeflate)
LOADER(lz4, "liblz4.so.1", LZ4_FUNCTIONS, NULL)
#ifdef HAVE_ZSTD
LOADER(zstd, "libzstd.so.1", ZSTD_FUNCTIONS, NULL)
#endif
