#include "support/loader.h"

#include "support/numbers.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */

struct visit {
    loader_visitor *visit;
    void *data;
    uintptr_t highest_base; /* of interest */
};

static int describe(struct dl_phdr_info *info, size_t bytes, void *data)
{
    const struct visit *visit = data;
    struct loaded_object object = {.path = info->dlpi_name,
                                   .base = info->dlpi_addr,
                                   .range = {.start = UINTPTR_MAX},
                                   .segments = info->dlpi_phdr,
                                   .segment_count = info->dlpi_phnum};

    (void)bytes;
    if (object.base > visit->highest_base)
        return 0;
    for (size_t i = 0; i < object.segment_count; i++) {
        const uintptr_t start = object.base + object.segments[i].p_vaddr;
        if (object.segments[i].p_type == PT_DYNAMIC)
            object.dynamic = (const Elf64_Dyn *)start;
        if (object.segments[i].p_type == PT_LOAD) {
            object.range.start = smaller(object.range.start, start);
            object.range.end = larger(object.range.end, start + object.segments[i].p_memsz);
        }
    }
    return visit->visit(&object, visit->data);
}

bool loader_visit(loader_visitor *visit, void *data)
{
    return dl_iterate_phdr(describe, &(struct visit){visit, data, UINTPTR_MAX});
}

static bool take_if_holding(const struct loaded_object *object, void *data)
{
    struct loaded_object *wanted = data;

    if (!range_holds(object->range, wanted->range.start))
        return false;
    *wanted = *object;
    return true;
}

bool loader_object_at(const void *address, struct loaded_object *object)
{
    *object = (struct loaded_object){.path = "", .range = {(uintptr_t)address, (uintptr_t)address + 1}};
    return dl_iterate_phdr(describe, &(struct visit){take_if_holding, object, (uintptr_t)address});
}

struct address_range loader_range(const void *address)
{
    struct loaded_object object;

    loader_object_at(address, &object);
    return object.range;
}

uintptr_t loader_dynamic_value(const struct loaded_object *object, int64_t tag)
{
    for (const Elf64_Dyn *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* glibc adds the base to some of these entries and not to others. */
const void *loader_dynamic_address(const struct loaded_object *object, int64_t tag)
{
    const uintptr_t value = loader_dynamic_value(object, tag);
    return (const void *)(!value || range_holds(object->range, value) ? value : object->base + value);
}

static int take_counts(struct dl_phdr_info *info, size_t bytes, void *counts)
{
    (void)bytes;
    *(struct loader_counts *)counts = (struct loader_counts){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct loader_counts loader_counts(void)
{
    struct loader_counts counts = {0};

    dl_iterate_phdr(take_counts, &counts);
    return counts;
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
    struct loaded_object object;

    loader_object_at(address, &object);
    return open_loaded(object.path);
}

static bool answers_to(const struct loaded_object *object, const char *name)
{
    const char *strings = loader_dynamic_address(object, DT_STRTAB);
    const uintptr_t own_name = loader_dynamic_value(object, DT_SONAME);

    return strcmp(strchr(name, '/') ? object->path : basename(object->path), name) == 0 ||
           (strings && own_name && strcmp(strings + own_name, name) == 0);
}

struct ancestry {
    struct loaded_object object; /* moves up, one parent at a time */
    const char *needed;
    bool has_moved;
    char path[PATH_MAX];
};

static bool is_earlier_namesake(const struct loaded_object *object, void *data)
{
    struct ancestry *ancestry = data;

    if (object->dynamic == ancestry->object.dynamic)
        ancestry->needed = NULL;
    return !ancestry->needed || answers_to(object, ancestry->needed);
}

/* An earlier object that needs this one has had it loaded, unless another of that name was there already. */
static bool move_to_parent(const struct loaded_object *object, void *data)
{
    struct ancestry *ancestry = data;
    const char *strings = loader_dynamic_address(object, DT_STRTAB);

    if (object->dynamic == ancestry->object.dynamic)
        return true;
    for (const Elf64_Dyn *entry = object->dynamic; strings && entry->d_tag != DT_NULL; entry++) {
        ancestry->needed = entry->d_tag == DT_NEEDED ? strings + entry->d_un.d_val : NULL;
        if (ancestry->needed && answers_to(&ancestry->object, ancestry->needed) &&
            loader_visit(is_earlier_namesake, ancestry) && !ancestry->needed) {
            ancestry->object = *object;
            return ancestry->has_moved = true;
        }
    }
    return false;
}

static bool take_ancestors_path(const struct loaded_object *object, void *data)
{
    struct ancestry *ancestry = data;

    if (!take_if_holding(object, &ancestry->object))
        return false;
    do {
        ancestry->has_moved = false;
        loader_visit(move_to_parent, ancestry);
    } while (ancestry->has_moved);
    snprintf(ancestry->path, sizeof ancestry->path, "%s", ancestry->object.path);
    return true;
}

void *loader_open_scope(const void *address)
{
    struct ancestry ancestry = {.object.range.start = (uintptr_t)address};

    loader_visit(take_ancestors_path, &ancestry);
    return open_loaded(ancestry.path);
}

void *loader_find(void *scope, const char *name)
{
    void *symbol = dlsym(scope, name);
    if (!symbol)
        dlerror();
    return symbol;
}

/* The loader takes a definition without a version for any version. dlvsym() does not. */
static void *find_version(void *scope, const char *name, const char *version)
{
    void *symbol = loader_find(scope, name);
    struct loaded_object definer;

    if (!symbol || !version || !loader_object_at(symbol, &definer) ||
        !loader_dynamic_value(&definer, DT_VERDEF))
        return symbol;
    symbol = dlvsym(scope, name, version);
    if (!symbol)
        dlerror();
    return symbol;
}

void *loader_resolve(void *global, void *scope, const char *name, const char *version)
{
    void *symbol = find_version(global, name, version);
    return symbol || !scope ? symbol : find_version(scope, name, version);
}

struct later_object {
    bool past_us;
    size_t to_skip;
    char path[PATH_MAX];
};

static bool take_later_path(const struct loaded_object *object, void *data)
{
    struct later_object *later = data;

    if (!later->past_us) {
        later->past_us = range_holds(object->range, (uintptr_t)describe);
        return false;
    }
    if (later->to_skip-- > 0)
        return false;
    snprintf(later->path, sizeof later->path, "%s", object->path);
    return true;
}

void *loader_find_anywhere(const char *name)
{
    void *symbol = NULL;

    for (size_t i = 0; !symbol; i++) {
        struct later_object later = {.to_skip = i};
        if (!loader_visit(take_later_path, &later))
            break;
        void *object = open_loaded(later.path);
        if (object) {
            symbol = loader_find(object, name);
            dlclose(object);
        }
    }
    return symbol;
}

/* The undefined symbols come before the first that is hashed. */
struct gnu_hash {
    uint32_t buckets, first_symbol, filter_words, shift;
    uint64_t filter[];
};

bool loader_may_need(const struct loaded_object *object, bool (*is_wanted)(const char *name))
{
    const struct gnu_hash *table = loader_dynamic_address(object, DT_GNU_HASH);
    const Elf64_Sym *symbols = loader_dynamic_address(object, DT_SYMTAB);
    const char *strings = loader_dynamic_address(object, DT_STRTAB);

    /* With nothing to hash, the linker leaves the count at 1. */
    if (!table || !symbols || !strings || table->first_symbol <= 1)
        return true;
    for (uint32_t i = 1; i < table->first_symbol; i++)
        if (is_wanted(strings + symbols[i].st_name))
            return true;
    return false;
}

const void *loader_export(const struct loaded_object *object, const char *name)
{
    const struct gnu_hash *table = loader_dynamic_address(object, DT_GNU_HASH);
    const Elf64_Sym *symbols = loader_dynamic_address(object, DT_SYMTAB);
    const char *strings = loader_dynamic_address(object, DT_STRTAB);
    uint32_t hash = 5381;

    if (!table || !symbols || !strings || table->buckets == 0)
        return NULL;
    for (const char *at = name; *at; at++)
        hash = hash * 33 + (unsigned char)*at;

    /* Each symbol's hash follows the buckets. Its lowest bit marks the last of a bucket. */
    const uint32_t *buckets = (const uint32_t *)(table->filter + table->filter_words);
    for (uint32_t i = buckets[hash % table->buckets]; i != 0;) {
        const uint32_t stored = buckets[table->buckets + i - table->first_symbol];
        if ((stored | 1) == (hash | 1) && strcmp(strings + symbols[i].st_name, name) == 0)
            return (const void *)(object->base + symbols[i].st_value);
        i = stored & 1 ? 0 : i + 1;
    }
    return NULL;
}

/* NOLINTEND(performance-no-int-to-ptr) */
