#include "aggregation/deferred/journal/journal_promise.h"

#include "aggregation/deferred/journal/journal_files.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A write takes milliseconds to filter, and each look may be a call to a metadata server. */
enum { POLL_MICROSECONDS = 500 };

struct promise_path {
    char text[PATH_MAX + NAME_MAX + 2];
};

static const char *name_promise(struct promise_path *path, const struct journal *journal, uint64_t number)
{
    snprintf(path->text, sizeof path->text, "%s/%d.%" PRIu64 ".promise", journal->folder.path, journal->rank,
             number);
    return path->text;
}

bool journal_promise_make(const struct journal *journal, uint64_t number, struct failure *failure)
{
    struct promise_path path;
    const int fd = open(name_promise(&path, journal, number), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                        S_IRUSR | S_IWUSR);

    return (fd >= 0 && close(fd) == 0) || FAILURE_ERRNO(failure, errno, "creating a promise");
}

void journal_promise_end(struct journal *journal, uint64_t number, bool kept)
{
    struct promise_path path;

    do
        name_promise(&path, journal, number);
    while ((kept ? unlink(path.text) : truncate(path.text, 1)) != 0 && journal_files_follow(journal));
}

static bool is_promise(const char *name)
{
    return fnmatch("*.promise", name, 0) == 0;
}

static bool await_one(const char *name, void *context, struct failure *failure)
{
    const struct journal *journal = context;
    struct promise_path path;
    struct stat status;

    if (!is_promise(name))
        return true;
    snprintf(path.text, sizeof path.text, "%s/%s", journal->folder.path, name);
    while (lstat(path.text, &status) == 0) {
        if (status.st_size > 0)
            return FAILURE(failure, "a write of rank %.*s has failed in the background",
                           (int)strcspn(name, "."), name);
        usleep(POLL_MICROSECONDS);
    }
    return true;
}

bool journal_promise_await_all(struct journal *journal, struct failure *failure)
{
    journal_settle(journal);
    return journal_is_intact(journal, failure) &&
           (journal->state.ranks == 1 || journal_folder_list(&journal->folder, await_one, journal, failure));
}

static bool count_one(const char *name, void *count, struct failure *failure)
{
    (void)failure;
    *(size_t *)count += is_promise(name);
    return true;
}

size_t journal_promise_count(const struct journal_folder *folder)
{
    size_t count = 0;

    journal_folder_list(folder, count_one, &count, NULL);
    return count;
}
