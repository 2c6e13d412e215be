#include "tools/launcher/preload.h"

#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY "libh5sluice.so"

/* From the program's folder in a build tree. The benchmark's is one deeper. */
#ifndef BUILT_LIBDIR
#define BUILT_LIBDIR "../interpose/.libs"
#endif

/* Where the dynamic linker splits each variable. Neither has a way to quote. */
#define PRELOAD_SEPARATORS " :"
#define LIBRARY_PATH_SEPARATORS ":;"

/* Moves past the next name of a path. Its length is 0 at the end. */
static size_t take_name(const char **path)
{
    *path += strspn(*path, "/");
    size_t length = strcspn(*path, "/");
    *path += length;
    return length;
}

/* The way from BINDIR to LIBDIR as configured, such as "../lib64". */
static void relative_libdir(char way[PATH_MAX])
{
    const char *from = BINDIR, *to = LIBDIR;
    for (;;) {
        const char *from_next = from, *to_next = to;
        size_t length = take_name(&from_next);
        if (length == 0 || take_name(&to_next) != length ||
            strncmp(from_next - length, to_next - length, length) != 0)
            break;
        from = from_next;
        to = to_next;
    }

    size_t used = 0;
    while (take_name(&from) > 0 && used < PATH_MAX - sizeof "../")
        used += (size_t)snprintf(way + used, PATH_MAX - used, "../");
    snprintf(way + used, PATH_MAX - used, "%s", to);
}

static bool found_in(const char *folder, const char *way, char library[PATH_MAX])
{
    char candidate[PATH_MAX];
    return snprintf(candidate, sizeof candidate, "%s/%s/" LIBRARY, folder, way) < PATH_MAX &&
           realpath(candidate, library) && access(library, R_OK) == 0;
}

bool preload_find(char library[PATH_MAX], struct failure *failure)
{
    char own_folder[PATH_MAX], way[PATH_MAX];

    relative_libdir(way);
    if (realpath("/proc/self/exe", own_folder)) {
        *strrchr(own_folder, '/') = '\0';
        if (found_in(own_folder, BUILT_LIBDIR, library) || found_in(own_folder, way, library))
            return true;
    }
    return found_in(LIBDIR, ".", library) ||
           FAILURE(failure,
                   "cannot find " LIBRARY ", neither from the launcher's folder nor in %s; install again",
                   text_word(LIBDIR).text);
}

static bool is_ours(const char *entry, size_t length)
{
    const char *slash = memrchr(entry, '/', length);
    const char *name = slash ? slash + 1 : entry;
    return (size_t)(entry + length - name) == strlen(LIBRARY) && strncmp(name, LIBRARY, strlen(LIBRARY)) == 0;
}

static bool put_first(const char *entry, struct failure *failure)
{
    const char *old = getenv("LD_PRELOAD");
    old = old ? old : "";
    char *list = failure_calloc(failure, strlen(entry) + strlen(old) + sizeof ":", 1);
    if (!list)
        return false;

    char *end = stpcpy(list, entry);
    while (*(old += strspn(old, PRELOAD_SEPARATORS))) {
        size_t length = strcspn(old, PRELOAD_SEPARATORS);
        if (!is_ours(old, length))
            end = mempcpy(stpcpy(end, ":"), old, length);
        old += length;
    }
    if (setenv("LD_PRELOAD", list, 1) != 0)
        failure_record(failure, "out of memory");
    free(list);
    return !failure->failed;
}

/* Last, so that the folder's other libraries displace as few of the program's as can be. */
static bool add_folder_to_library_path(const char *library, struct failure *failure)
{
    const char *old = getenv("LD_LIBRARY_PATH");
    int folder_bytes = (int)(strrchr(library, '/') - library);
    char *list;

    if (asprintf(&list, "%s%s%.*s", old ? old : "", old && *old ? ":" : "", folder_bytes, library) < 0)
        return FAILURE(failure, "out of memory");
    if (setenv("LD_LIBRARY_PATH", list, 1) != 0)
        failure_record(failure, "out of memory");
    free(list);
    return !failure->failed;
}

bool preload_add(const char *library, struct failure *failure)
{
    if (!strpbrk(library, PRELOAD_SEPARATORS))
        return put_first(library, failure);
    if (!strpbrk(library, LIBRARY_PATH_SEPARATORS))
        return add_folder_to_library_path(library, failure) && put_first(LIBRARY, failure);
    return FAILURE(failure,
                   "the dynamic linker cannot preload from a path with a colon or semicolon: move %s",
                   text_word(library).text);
}

void preload_restart(const char *library, char **argv, struct failure *failure)
{
    /* It lacks the prefix of the settings, or the library would warn about it. */
    static const char restarted[] = "RESTARTED_WITH_H5SLUICE";
    char program[PATH_MAX];

    if (getenv(restarted)) {
        failure_record(failure, "%s did not load as libh5sluice.so", text_word(library).text);
    } else if (preload_add(library, failure)) {
        setenv(restarted, "1", 1);
        if (realpath("/proc/self/exe", program))
            execv(program, argv);
        failure_record(failure, "cannot restart with the library: %s", strerror(errno));
    }
}
