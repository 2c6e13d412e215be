#include "support/imports.h"

#include "support/loader.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined(__x86_64__)
enum { CALL_SLOT = R_X86_64_JUMP_SLOT, ADDRESS_SLOT = R_X86_64_GLOB_DAT };
#elif defined(__aarch64__)
enum { CALL_SLOT = R_AARCH64_JUMP_SLOT, ADDRESS_SLOT = R_AARCH64_GLOB_DAT };
#else
enum { CALL_SLOT = -1, ADDRESS_SLOT = -2 }; /* no slot is ever found */
#endif

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */

struct table {
    uintptr_t base;
    const ElfW(Dyn) * dynamic;
    struct address_range span, read_only;
    const ElfW(Sym) * symbols;
    const char *strings;
    const ElfW(Half) * symbol_versions;
    const ElfW(Verneed) * needed_versions;
    struct {
        const ElfW(Rela) * entries;
        size_t count;
    } relocations[2];
};

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

static uintptr_t dynamic_value(const struct table *table, ElfW(Sxword) tag)
{
    const ElfW(Dyn) *entry = table->dynamic;

    while (entry->d_tag != DT_NULL && entry->d_tag != tag)
        entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* glibc adds the base to some of these entries and not to others. */
static const void *dynamic_address(const struct table *table, ElfW(Sxword) tag)
{
    const uintptr_t value = dynamic_value(table, tag);
    return (const void *)(value && value < table->base ? table->base + value : value);
}

static int take_read_only_pages(struct dl_phdr_info *object, size_t bytes, void *data)
{
    struct table *table = data;

    (void)bytes;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const uintptr_t start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        if (object->dlpi_phdr[i].p_type == PT_GNU_RELRO && range_holds(table->span, start))
            table->read_only =
                (struct address_range){page_of(start), page_of(start + object->dlpi_phdr[i].p_memsz)};
    }
    return table->read_only.end != 0;
}

static struct table table_of(const struct link_map *map)
{
    struct table table = {.base = map->l_addr, .dynamic = map->l_ld, .span = loader_range(map->l_ld)};

    dl_iterate_phdr(take_read_only_pages, &table);
    table.symbols = dynamic_address(&table, DT_SYMTAB);
    table.strings = dynamic_address(&table, DT_STRTAB);
    table.symbol_versions = dynamic_address(&table, DT_VERSYM);
    table.needed_versions = dynamic_address(&table, DT_VERNEED);
    table.relocations[0].entries = dynamic_address(&table, DT_JMPREL);
    table.relocations[0].count = dynamic_value(&table, DT_PLTRELSZ) / sizeof(ElfW(Rela));
    table.relocations[1].entries = dynamic_address(&table, DT_RELA);
    table.relocations[1].count = dynamic_value(&table, DT_RELASZ) / sizeof(ElfW(Rela));
    return table;
}

static const char *needed_version(const struct table *table, size_t symbol)
{
    const ElfW(Verneed) *file = table->symbol_versions ? table->needed_versions : NULL;

    for (; file; file = file->vn_next ? (const void *)((const char *)file + file->vn_next) : NULL) {
        const ElfW(Vernaux) *version = (const void *)((const char *)file + file->vn_aux);
        for (size_t i = 0; i < file->vn_cnt; i++) {
            if (version->vna_other == table->symbol_versions[symbol])
                return table->strings + version->vna_name;
            version = (const void *)((const char *)version + version->vna_next);
        }
    }
    return NULL;
}

/* Until its first call, a slot that is bound lazily points at a stub in its own object. */
static void *target_of(void *object, const struct table *table, size_t symbol, void *const *slot)
{
    const char *name = table->strings + table->symbols[symbol].st_name;
    const char *version = needed_version(table, symbol);

    if (!range_holds(table->span, (uintptr_t)*slot))
        return *slot;
    void *global = loader_find_version(RTLD_DEFAULT, name, version);
    return global ? global : loader_find_version(object, name, version);
}

static bool write_slot(const struct table *table, void **slot, void *value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const bool is_protected = range_holds(table->read_only, (uintptr_t)slot);
    void *page = (void *)page_of((uintptr_t)slot);

    pthread_mutex_lock(&lock);
    const bool is_writable = !is_protected || mprotect(page, 1, PROT_READ | PROT_WRITE) == 0;
    if (is_writable)
        __atomic_store_n(slot, value, __ATOMIC_RELEASE);
    if (is_writable && is_protected)
        mprotect(page, 1, PROT_READ);
    pthread_mutex_unlock(&lock);
    return is_writable;
}

bool imports_replace(void *object, const char *name, void *replacement, void **previous)
{
    struct link_map *map = NULL;
    bool replaced = false;

    if (dlinfo(object, RTLD_DI_LINKMAP, &map) != 0)
        return false;
    const struct table table = table_of(map);
    for (size_t part = 0; part < 2 && table.symbols && table.strings; part++)
        for (size_t i = 0; table.relocations[part].entries && i < table.relocations[part].count; i++) {
            const ElfW(Rela) *entry = &table.relocations[part].entries[i];
            const int kind = (int)ELF64_R_TYPE(entry->r_info);
            const size_t symbol = ELF64_R_SYM(entry->r_info);
            void **slot = (void **)(table.base + entry->r_offset);

            if ((kind != CALL_SLOT && kind != ADDRESS_SLOT) ||
                strcmp(table.strings + table.symbols[symbol].st_name, name) != 0)
                continue;
            void *target = target_of(object, &table, symbol, slot);
            if (target && target != replacement && !replaced)
                *previous = target;
            if (target && (target == replacement || write_slot(&table, slot, replacement)))
                replaced = true;
        }
    return replaced;
}

/* NOLINTEND(performance-no-int-to-ptr) */
