/* The names that programs give to MPI-IO, as paths. */
#ifndef SUPPORT_PATH_H
#define SUPPORT_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* realpath() into PATH_MAX bytes. ROMIO lets a name start with a file system's, as in "lustre:/out.h5". */
static inline bool path_resolve(const char *file_name, char *path)
{
    const char *colon = strchr(file_name, ':');
    return realpath(file_name, path) || (colon && realpath(colon + 1, path));
}

static inline const char *path_temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

#endif
