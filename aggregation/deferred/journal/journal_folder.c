#include "aggregation/deferred/journal/journal_folder.h"

#include "support/clock.h"
#include "support/numbers.h"
#include "support/path.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SUFFIX ".h5sluice"

/* Another job's sweep can take a folder in the moment between its making and its locking. */
enum { MAKE_ATTEMPTS = 8 };

static bool fits_path(int length)
{
    if (length >= PATH_MAX)
        errno = ENAMETOOLONG;
    return length > 0 && length < PATH_MAX;
}

static bool parent_beside(const char *file_name, char *parent)
{
    char path[PATH_MAX];

    if (!path_resolve(file_name, path))
        return false;
    const char *name = strrchr(path, '/') + 1;
    size_t kept = (size_t)(name - path) + smaller(strlen(name), NAME_MAX - strlen(SUFFIX));
    return fits_path(snprintf(parent, PATH_MAX, "%.*s" SUFFIX, (int)kept, path));
}

static bool parent_in_tmpdir(char *parent)
{
    char path[PATH_MAX];

    return realpath(path_temporary_folder(), path) &&
           fits_path(snprintf(parent, PATH_MAX, "%s/h5sluice-%ju", path, (uintmax_t)geteuid()));
}

static int close_with_error(int fd, int error)
{
    close(fd);
    errno = error;
    return -1;
}

/* Refuses a symbolic link, and a folder that is another user's or that others can change. */
static int open_private(int at, const char *name)
{
    struct stat status;
    int fd = openat(at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

    if (fd >= 0 &&
        (fstat(fd, &status) != 0 || status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH))))
        return close_with_error(fd, EPERM);
    return fd;
}

/* On a file system without locks every folder counts as free: two jobs cannot write one file anyway. */
static bool lock(int folder)
{
    return flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

DIR *journal_folder_list(int folder)
{
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd >= 0 ? fdopendir(fd) : NULL;

    if (fd >= 0 && !listing)
        close_with_error(fd, errno);
    return listing;
}

static void remove_files(int folder)
{
    DIR *listing = journal_folder_list(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] != '.')
            unlinkat(folder, entry->d_name, 0);
    closedir(listing);
}

static bool is_token(const char *name)
{
    return strspn(name, "0123456789abcdef") == JOURNAL_TOKEN_DIGITS && !name[JOURNAL_TOKEN_DIGITS];
}

static void remove_if_free(int parent, const char *token)
{
    int folder = open_private(parent, token);
    if (folder < 0)
        return;
    if (lock(folder)) {
        remove_files(folder);
        unlinkat(parent, token, AT_REMOVEDIR);
    }
    close(folder);
}

static void sweep(const char *path)
{
    int parent = open_private(AT_FDCWD, path);
    if (parent < 0)
        return;

    DIR *listing = journal_folder_list(parent);
    if (listing) {
        for (const struct dirent *entry; (entry = readdir(listing));)
            if (is_token(entry->d_name))
                remove_if_free(parent, entry->d_name);
        closedir(listing);
    }
    close(parent);
    rmdir(path);
}

void journal_folder_sweep(const char *file_name)
{
    char parent[PATH_MAX];

    if (parent_beside(file_name, parent))
        sweep(parent);
    if (parent_in_tmpdir(parent))
        sweep(parent);
}

/* ENOENT means that a sweep got in the way. */
static int try_to_make(struct journal_place *place)
{
    if (mkdir(place->parent, S_IRWXU) != 0 && errno != EEXIST)
        return -1;
    int parent = open_private(AT_FDCWD, place->parent);
    if (parent < 0)
        return -1;

    snprintf(place->token, sizeof place->token, "%016" PRIx64,
             hash_mix(hash_mix(0, (uint64_t)getpid()), clock_nanoseconds()));
    int folder = mkdirat(parent, place->token, S_IRWXU) == 0 ? open_private(parent, place->token) : -1;
    if (folder >= 0 && !(lock(folder) && faccessat(parent, place->token, F_OK, 0) == 0))
        folder = close_with_error(folder, ENOENT);
    close_with_error(parent, errno);
    return folder;
}

static int make(struct journal_place *place)
{
    int folder = try_to_make(place);
    for (int attempt = 1; folder < 0 && errno == ENOENT && attempt < MAKE_ATTEMPTS; attempt++)
        folder = try_to_make(place);
    return folder;
}

int journal_folder_make(const char *file_name, bool may_use_tmpdir, struct journal_place *place,
                        struct failure *failure)
{
    int folder = parent_beside(file_name, place->parent) ? make(place) : -1;
    int error = errno;

    if (folder < 0 && may_use_tmpdir && parent_in_tmpdir(place->parent))
        folder = make(place);
    if (folder < 0)
        failure_record(failure, "deferred writes need a private folder beside the file (%s)%s: %s",
                       "its name and " SUFFIX, may_use_tmpdir ? " or in TMPDIR" : "", strerror(error));
    return folder;
}

int journal_folder_open(const struct journal_place *place, struct failure *failure)
{
    int parent = open_private(AT_FDCWD, place->parent);
    int folder = parent >= 0 ? open_private(parent, place->token) : -1;
    int error = errno;

    if (parent >= 0)
        close(parent);
    if (folder < 0)
        failure_record(failure, "opening the journals' folder %s: %s", text_word(place->parent).text,
                       strerror(error));
    return folder;
}

void journal_folder_remove(const struct journal_place *place, int folder)
{
    int parent = openat(folder, "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    remove_files(folder);
    if (parent >= 0) {
        unlinkat(parent, place->token, AT_REMOVEDIR);
        close(parent);
    }
    close(folder);
    rmdir(place->parent);
}

bool journal_folder_is_on_nfs(int folder)
{
    struct statfs status;
    return fstatfs(folder, &status) == 0 && status.f_type == NFS_SUPER_MAGIC;
}
