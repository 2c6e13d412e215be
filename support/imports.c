#include "support/imports.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* NOLINTBEGIN(performance-no-int-to-ptr): ELF gives addresses as integers. */

static bool is_slot(const Elf64_Rela *entry)
{
    const uint64_t kind = ELF64_R_TYPE(entry->r_info);

#if defined(__x86_64__)
    const bool is_address = kind == R_X86_64_JUMP_SLOT || kind == R_X86_64_GLOB_DAT || kind == R_X86_64_64;
#elif defined(__aarch64__)
    const bool is_address =
        kind == R_AARCH64_JUMP_SLOT || kind == R_AARCH64_GLOB_DAT || kind == R_AARCH64_ABS64;
#else
    const bool is_address = kind == UINT64_MAX;
#endif
    return is_address && entry->r_addend == 0 && entry->r_offset % sizeof(void *) == 0;
}

void imports_visit(const struct loaded_object *object, void (*visit)(const struct import *, void *data),
                   void *data)
{
    const Elf64_Sym *symbols = loader_dynamic_address(object, DT_SYMTAB);
    const char *strings = loader_dynamic_address(object, DT_STRTAB);
    const struct {
        const Elf64_Rela *entries;
        size_t first, bytes; /* those before the first name no symbol, and are by far the most */
    } tables[] = {{loader_dynamic_address(object, DT_JMPREL), 0, loader_dynamic_value(object, DT_PLTRELSZ)},
                  {loader_dynamic_address(object, DT_RELA), loader_dynamic_value(object, DT_RELACOUNT),
                   loader_dynamic_value(object, DT_RELASZ)}};

    for (size_t part = 0; part < 2 && symbols && strings; part++)
        for (size_t i = tables[part].first;
             tables[part].entries && i < tables[part].bytes / sizeof(Elf64_Rela); i++) {
            const Elf64_Rela *entry = &tables[part].entries[i];
            const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(entry->r_info)];
            if (is_slot(entry))
                visit(&(struct import){object, (void **)(object->base + entry->r_offset), symbol, strings},
                      data);
        }
}

static uintptr_t page_of(uintptr_t address)
{
    return address & ~((uintptr_t)getpagesize() - 1);
}

/* The loader protects the whole pages of the RELRO segment once it has filled them. */
bool imports_write(const struct import *import, void *value)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    const uintptr_t address = (uintptr_t)import->slot;
    bool is_data = false, is_protected = false;

    for (size_t i = 0; i < import->object->segment_count; i++) {
        const Elf64_Phdr *segment = &import->object->segments[i];
        const uintptr_t start = import->object->base + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W)
            is_data |= range_holds((struct address_range){start, end}, address);
        if (segment->p_type == PT_GNU_RELRO)
            is_protected |= range_holds((struct address_range){page_of(start), page_of(end)}, address);
    }

    pthread_mutex_lock(&lock);
    const bool is_writable =
        is_data && (!is_protected || mprotect((void *)page_of(address), 1, PROT_READ | PROT_WRITE) == 0);
    if (is_writable)
        __atomic_store_n(import->slot, value, __ATOMIC_RELEASE);
    if (is_writable && is_protected)
        mprotect((void *)page_of(address), 1, PROT_READ);
    pthread_mutex_unlock(&lock);
    return is_writable;
}

/* NOLINTEND(performance-no-int-to-ptr) */

static const void *after(const void *entry, size_t bytes)
{
    return bytes ? (const char *)entry + bytes : NULL;
}

/* An object asks for a version of another's, or for one of its own if it defines the symbol itself. */
const char *imports_version(const struct import *import)
{
    const Elf64_Sym *symbols = loader_dynamic_address(import->object, DT_SYMTAB);
    const Elf64_Half *numbers = loader_dynamic_address(import->object, DT_VERSYM);
    const char *strings = loader_dynamic_address(import->object, DT_STRTAB);
    const unsigned number = numbers ? numbers[import->symbol - symbols] & 0x7fff : 0;

    if (number <= VER_NDX_GLOBAL || !strings)
        return NULL;
    for (const Elf64_Verneed *file = loader_dynamic_address(import->object, DT_VERNEED); file;
         file = after(file, file->vn_next))
        for (const Elf64_Vernaux *each = after(file, file->vn_aux); each; each = after(each, each->vna_next))
            if (each->vna_other == number)
                return strings + each->vna_name;
    for (const Elf64_Verdef *own = loader_dynamic_address(import->object, DT_VERDEF); own;
         own = after(own, own->vd_next))
        if (own->vd_ndx == number && own->vd_aux)
            return strings + ((const Elf64_Verdaux *)after(own, own->vd_aux))->vda_name;
    return NULL;
}

struct replacing {
    const char *name;
    void *scope, *replacement, **previous;
    bool is_done;
};

/* Until its first call, a slot that is bound lazily points at a stub in its own object. */
static void replace(const struct import *import, void *data)
{
    struct replacing *replacing = data;

    if (strcmp(imports_name(import), replacing->name) != 0)
        return;
    void *target = imports_read(import->slot);
    if (range_holds(import->object->range, (uintptr_t)target))
        target =
            loader_resolve(RTLD_DEFAULT, replacing->scope, imports_name(import), imports_version(import));
    if (target && target != replacing->replacement && !replacing->is_done)
        *replacing->previous = target;
    if (target && (target == replacing->replacement || imports_write(import, replacing->replacement)))
        replacing->is_done = true;
}

bool imports_replace(void *object, const char *name, void *replacement, void **previous)
{
    struct loaded_object importer;
    struct link_map *map = NULL;

    if (dlinfo(object, RTLD_DI_LINKMAP, &map) != 0 || !loader_object_at(map->l_ld, &importer))
        return false;
    struct replacing replacing = {name, loader_open_scope(map->l_ld), replacement, previous, false};
    imports_visit(&importer, replace, &replacing);
    if (replacing.scope)
        dlclose(replacing.scope);
    return replacing.is_done;
}
