#include "support/loader.h"

#include "support/numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>

static struct address_range range_of(const struct dl_phdr_info *object)
{
    struct address_range range = {.start = UINTPTR_MAX};

    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD) {
            range.start = smaller(range.start, object->dlpi_addr + segment->p_vaddr);
            range.end = larger(range.end, object->dlpi_addr + segment->p_vaddr + segment->p_memsz);
        }
    }
    return range;
}

static int widen_to_object(struct dl_phdr_info *object, size_t bytes, void *data)
{
    struct address_range *wanted = data;
    struct address_range range = range_of(object);

    (void)bytes;
    if (wanted->start < range.start || wanted->start >= range.end)
        return 0;
    *wanted = range;
    return 1;
}

struct address_range loader_range(const void *address)
{
    struct address_range range = {(uintptr_t)address, (uintptr_t)address + 1};
    dl_iterate_phdr(widen_to_object, &range);
    return range;
}

static int take_unloads(struct dl_phdr_info *object, size_t bytes, void *unloads)
{
    (void)bytes;
    *(uint64_t *)unloads = object->dlpi_subs;
    return 1;
}

uint64_t loader_unloads(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(take_unloads, &unloads);
    return unloads;
}

static void *open_loaded(const char *path)
{
    void *object = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (*path && !object)
        dlerror();
    return object;
}

void *loader_open(const void *address)
{
    struct link_map *map = NULL;
    Dl_info info;

    return dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) && map ? open_loaded(map->l_name) : NULL;
}

static bool has_versions(const struct link_map *map)
{
    for (const ElfW(Dyn) *entry = map->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_VERDEF)
            return true;
    return false;
}

bool loader_has_versions(void *object)
{
    struct link_map *map = NULL;
    return dlinfo(object, RTLD_DI_LINKMAP, &map) == 0 && has_versions(map);
}

void *loader_find(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);
    if (!symbol)
        dlerror();
    return symbol;
}

/* The loader takes a definition without a version for any version. dlvsym() does not. */
void *loader_find_version(void *scope, const char *name, const char *version)
{
    void *symbol = loader_find(scope, name);
    struct link_map *map = NULL;
    Dl_info info;

    if (!symbol || !version || !dladdr1(symbol, &info, (void **)&map, RTLD_DL_LINKMAP) || !has_versions(map))
        return symbol;
    symbol = dlvsym(scope, name, version);
    if (!symbol)
        dlerror();
    return symbol;
}

struct later_object {
    bool past_us;
    size_t to_skip;
    char path[PATH_MAX];
};

static int take_later_path(struct dl_phdr_info *object, size_t bytes, void *data)
{
    struct later_object *later = data;

    (void)bytes;
    if (!later->past_us) {
        struct address_range range = range_of(object);
        later->past_us = range.start <= (uintptr_t)range_of && (uintptr_t)range_of < range.end;
        return 0;
    }
    if (later->to_skip-- > 0)
        return 0;
    snprintf(later->path, sizeof later->path, "%s", object->dlpi_name);
    return 1;
}

/* dlopen() inside dl_iterate_phdr() would take the loader's two locks in the wrong order. */
void *loader_find_anywhere(const char *name)
{
    void *symbol = NULL;

    for (size_t i = 0; !symbol; i++) {
        struct later_object later = {.to_skip = i};
        if (!dl_iterate_phdr(take_later_path, &later))
            break;
        void *object = open_loaded(later.path);
        if (object) {
            symbol = loader_find(object, name);
            dlclose(object);
        }
    }
    return symbol;
}
