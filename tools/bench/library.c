#include "tools/bench/library.h"

#include "support/text.h"
#include "tools/bench/job.h"
#include "tools/launcher/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "libh5sluice.so"

/* The kernel's list has real paths, whatever name LD_PRELOAD used. */
const char *library_loaded(void)
{
    static char line[PATH_MAX + 128];
    const char *path = NULL;
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        return NULL;
    while (!path && fgets(line, sizeof line, maps)) {
        const char *name = strrchr(line, '/');
        line[strcspn(line, "\n")] = '\0';
        if (name && strncmp(name + 1, LIBRARY_NAME, strlen(LIBRARY_NAME)) == 0)
            path = strchr(line, '/');
    }
    fclose(maps);
    return path;
}

void library_ensure(const char *library, char **argv)
{
    struct failure failure = {0};
    char path[PATH_MAX];
    if (library && !realpath(library, path))
        job_refuse("--library %s: %s", text_word(library).text, strerror(errno));

    const char *loaded = library_loaded();
    if (loaded && library && strcmp(loaded, path) != 0)
        job_refuse("--library names one library, but %s is already preloaded", text_word(loaded).text);
    if (loaded)
        return;

    if (!library && !preload_find(path, &failure))
        job_refuse("cannot find " LIBRARY_NAME "; name it with --library");
    preload_restart(path, argv, &failure);
    job_refuse("%s", failure.cause);
}

any_function library_unwrapped(const char *name)
{
    /* A function that nothing has reason to wrap tells which library is the real one. */
    const char *landmark = name[0] == 'H' ? "H5check_version" : "PMPI_Get_version";
    Dl_info place;
    void *library = NULL;
    if (dladdr(dlsym(RTLD_NEXT, landmark), &place))
        library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    void *address = library ? dlsym(library, name) : NULL;
    if (!address)
        job_abort("this program must be linked dynamically with HDF5 and MPI");

    any_function function;
    memcpy(&function, &address, sizeof function);
    return function;
}
