#include "tools/launcher/binary.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define NATIVE_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)
#define NATIVE_DATA (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB)

bool binary_open(struct binary *binary, const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;

    struct stat file;
    void *bytes =
        fstat(fd, &file) == 0 ? mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (bytes == MAP_FAILED)
        return false;
    *binary = (struct binary){bytes, (size_t)file.st_size};
    return true;
}

void binary_close(struct binary *binary)
{
    munmap((void *)binary->bytes, binary->byte_count);
}

static bool holds(const struct binary *binary, size_t offset, size_t bytes)
{
    return offset <= binary->byte_count && bytes <= binary->byte_count - offset;
}

/* Copies item `index` of the table at `offset`, if the file holds it. */
static bool read_item(const struct binary *binary, size_t offset, size_t index, void *item, size_t item_bytes)
{
    if (!holds(binary, offset, (index + 1) * item_bytes))
        return false;
    memcpy(item, binary->bytes + offset + index * item_bytes, item_bytes);
    return true;
}

static bool read_header(const struct binary *binary, ElfW(Ehdr) * header)
{
    return read_item(binary, 0, 0, header, sizeof *header) && memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
           header->e_ident[EI_CLASS] == NATIVE_CLASS && header->e_ident[EI_DATA] == NATIVE_DATA;
}

bool binary_is_native(const struct binary *binary)
{
    ElfW(Ehdr) header;
    return read_header(binary, &header);
}

bool binary_is_dynamic(const struct binary *binary)
{
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;

    if (!read_header(binary, &header))
        return false;
    for (size_t i = 0; i < header.e_phnum && read_item(binary, header.e_phoff, i, &segment, sizeof segment);
         i++)
        if (segment.p_type == PT_INTERP)
            return true;
    return false;
}

static bool table_defines(const struct binary *binary, const ElfW(Shdr) * table, const ElfW(Shdr) * names,
                          const char *name)
{
    size_t name_bytes = strlen(name) + 1;
    ElfW(Sym) symbol;

    for (size_t i = 0;
         i < table->sh_size / sizeof symbol && read_item(binary, table->sh_offset, i, &symbol, sizeof symbol);
         i++) {
        size_t offset = names->sh_offset + symbol.st_name;
        if (symbol.st_shndx != SHN_UNDEF && holds(binary, offset, name_bytes) &&
            memcmp(binary->bytes + offset, name, name_bytes) == 0)
            return true;
    }
    return false;
}

bool binary_exports(const struct binary *binary, const char *symbol)
{
    ElfW(Ehdr) header;
    ElfW(Shdr) table, names;

    if (!read_header(binary, &header))
        return false;
    for (size_t i = 0; i < header.e_shnum && read_item(binary, header.e_shoff, i, &table, sizeof table); i++)
        if (table.sh_type == SHT_DYNSYM)
            return read_item(binary, header.e_shoff, table.sh_link, &names, sizeof names) &&
                   table_defines(binary, &table, &names, symbol);
    return false;
}

bool binary_text_after(const struct binary *binary, const char *marker, char *text, size_t capacity)
{
    const char *end = binary->bytes + binary->byte_count;
    const char *at = memmem(binary->bytes, binary->byte_count, marker, strlen(marker));
    size_t used = 0;

    if (!at)
        return false;
    for (at += strlen(marker); at < end && *at && *at != '\n' && used + 1 < capacity; at++)
        text[used++] = *at;
    text[used] = '\0';
    return true;
}
