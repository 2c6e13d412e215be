/* Reads a program or a shared library as a file, without running any of it. */
#ifndef TOOLS_LAUNCHER_BINARY_H
#define TOOLS_LAUNCHER_BINARY_H

#include <stdbool.h>
#include <stddef.h>

struct binary {
    const char *bytes;
    size_t byte_count;
};

/* Any file that is not empty. The questions below are safe to ask of a damaged one. */
bool binary_open(struct binary *binary, const char *path);
void binary_close(struct binary *binary);

/* True for an ELF file of this machine's word size and byte order. Other files have no symbols. */
bool binary_is_native(const struct binary *binary);

/* True if it names a dynamic linker, without which nothing is preloaded. */
bool binary_is_dynamic(const struct binary *binary);

bool binary_exports(const struct binary *binary, const char *symbol);

/* Copies what follows the first `marker`, up to a line's end or a NUL. False if there is no marker. */
bool binary_text_after(const struct binary *binary, const char *marker, char *text, size_t capacity);

#endif
