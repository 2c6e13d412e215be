/* Linked into a program, prints the path of each loaded library as it exits. */
#include <link.h>
#include <stdio.h>

static int print_path(struct dl_phdr_info *library, size_t bytes, void *context)
{
    (void)bytes, (void)context;
    puts(library->dlpi_name);
    return 0;
}

__attribute__((destructor)) static void print_paths(void)
{
    dl_iterate_phdr(print_path, NULL);
}
