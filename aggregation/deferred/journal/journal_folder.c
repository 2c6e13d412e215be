#include "aggregation/deferred/journal/journal_folder.h"

#include "support/clock.h"
#include "support/numbers.h"
#include "support/path.h"
#include "support/text.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SUFFIX ".h5sluice"

enum { TOKEN_DIGITS = 16 };

/* Another job may remove an empty parent in the moment after we have made it. */
enum { MAKE_ATTEMPTS = 8 };

/* With room for a token and a file's name after it. */
static bool fits_path(int length)
{
    errno = ENAMETOOLONG;
    return length > 0 && length < PATH_MAX - 4 * TOKEN_DIGITS;
}

static bool parent_beside(const char *path, char *parent)
{
    const char *name = strrchr(path, '/') + 1;
    const size_t kept = (size_t)(name - path) + smaller(strlen(name), NAME_MAX - strlen(SUFFIX));

    return fits_path(snprintf(parent, PATH_MAX, "%.*s" SUFFIX, (int)kept, path));
}

static bool parent_in_tmpdir(const char *path, char *parent)
{
    char tmpdir[PATH_MAX];

    return realpath(path_temporary_folder(), tmpdir) &&
           fits_path(snprintf(parent, PATH_MAX, "%s/h5sluice-%ju-%016" PRIx64, tmpdir, (uintmax_t)geteuid(),
                              hash_text(path)));
}

/* Refuses a symbolic link, and a folder that is another user's or that others can change. */
static bool is_private(const char *path)
{
    struct stat status;

    if (lstat(path, &status) != 0)
        return false;
    errno = S_ISDIR(status.st_mode) ? EACCES : ENOTDIR;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
}

bool journal_folder_list(const struct journal_folder *folder,
                         bool (*visit)(const char *name, void *context, struct failure *failure),
                         void *context, struct failure *failure)
{
    DIR *listing = opendir(folder->path);
    bool going = listing;

    for (const struct dirent *entry; going && (errno = 0, entry = readdir(listing));)
        going = entry->d_name[0] == '.' || visit(entry->d_name, context, failure);
    const bool listed = going && errno == 0;
    if (!listed)
        failure_record_errno(failure, errno, "listing the journals' folder");
    if (listing)
        closedir(listing);
    return listed;
}

static bool join(struct journal_folder *inner, const struct journal_folder *outer, const char *name)
{
    return snprintf(inner->path, PATH_MAX, "%s/%s", outer->path, name) < PATH_MAX;
}

struct search {
    struct journal_folder parent;
    journal_folder_visitor *visit;
    void *context;
};

/* Passes on the result of a look at a path. A fault of the file system does not show that nothing is there.
 */
static bool is_found(bool found, struct failure *failure)
{
    if (!found && (errno == EIO || errno == ESTALE || errno == ETIMEDOUT || errno == ENOMEM))
        failure_record_errno(failure, errno, "looking for journals");
    return found;
}

static bool visit_if_ours(const char *name, void *context, struct failure *failure)
{
    const struct search *search = context;
    struct journal_folder folder;

    if (strspn(name, "0123456789abcdef") == TOKEN_DIGITS && !name[TOKEN_DIGITS] &&
        join(&folder, &search->parent, name) && is_found(is_private(folder.path), failure))
        search->visit(&folder, search->context);
    return true;
}

/* The job that made a parent may remove it at any moment. */
static void search_parent(struct search *search, struct failure *failure)
{
    struct failure own = {0};

    if (journal_folder_list(&search->parent, visit_if_ours, search, &own) ||
        is_found(is_private(search->parent.path), failure))
        failure_pass_on(failure, &own);
}

bool journal_folder_visit(const char *file_name, journal_folder_visitor *visit, void *context,
                          struct failure *failure)
{
    struct search search = {.visit = visit, .context = context};
    char path[PATH_MAX];
    bool seen = true;

    if (!is_found(path_resolve(file_name, path), failure))
        return true;
    if (parent_beside(path, search.parent.path) && is_found(is_private(search.parent.path), failure))
        search_parent(&search, failure);
    else
        seen = errno != EACCES;
    if (parent_in_tmpdir(path, search.parent.path) && is_private(search.parent.path))
        search_parent(&search, failure);
    return seen;
}

static bool make(struct journal_folder *folder, const struct journal_folder *parent)
{
    char token[TOKEN_DIGITS + 1];

    snprintf(token, sizeof token, "%016" PRIx64,
             hash_mix(hash_mix(0, (uint64_t)getpid()), clock_nanoseconds()));
    if (!join(folder, parent, token))
        return false;
    for (int attempt = 0; attempt == 0 || (errno == ENOENT && attempt < MAKE_ATTEMPTS); attempt++)
        if ((mkdir(parent->path, S_IRWXU) == 0 || errno == EEXIST) && is_private(parent->path) &&
            mkdir(folder->path, S_IRWXU) == 0)
            return true;
    return false;
}

bool journal_folder_make(const char *file_name, bool may_use_tmpdir, struct journal_folder *folder,
                         struct failure *failure)
{
    struct journal_folder parent;
    char path[PATH_MAX];
    const bool found = path_resolve(file_name, path);

    if (found && parent_beside(path, parent.path) && make(folder, &parent))
        return true;
    const int error = errno;
    if (found && may_use_tmpdir && parent_in_tmpdir(path, parent.path) && make(folder, &parent))
        return true;
    *folder->path = '\0';
    return FAILURE_ERRNO(failure, error, "deferred writes need a private folder beside the file (%s)%s",
                         "its name and " SUFFIX, may_use_tmpdir ? " or in TMPDIR" : "");
}

bool journal_folder_check(const struct journal_folder *folder, struct failure *failure)
{
    return is_private(folder->path) ||
           FAILURE_ERRNO(failure, errno, "opening the journals' folder %s", text_word(folder->path).text);
}

static bool remove_file(const char *name, void *folder, struct failure *failure)
{
    struct journal_folder file;

    (void)failure;
    if (join(&file, folder, name))
        unlink(file.path);
    return true;
}

void journal_folder_remove(const struct journal_folder *folder)
{
    struct journal_folder copy = *folder;

    /* The rest means nothing without the state, so a kill cannot leave part of it to be applied. */
    remove_file("state", &copy, NULL);
    journal_folder_list(folder, remove_file, &copy, NULL);
    rmdir(copy.path);
    *strrchr(copy.path, '/') = '\0';
    rmdir(copy.path);
}

bool journal_folder_is_on_nfs(const struct journal_folder *folder)
{
    struct statfs status;
    return statfs(folder->path, &status) == 0 && status.f_type == NFS_SUPER_MAGIC;
}
