#include "aggregation/deferred/journal/journal_files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const suffixes[JOURNAL_PARTS] = {".data", ".index", ".undo", ".redo"};

struct file_path {
    char text[PATH_MAX + sizeof "/2147483647.index"];
};

static void name_file(struct file_path *path, const struct journal *journal, int rank, enum journal_part part)
{
    if (part == JOURNAL_STATE)
        snprintf(path->text, sizeof path->text, "%s/state", journal->folder.path);
    else
        snprintf(path->text, sizeof path->text, "%s/%d%s", journal->folder.path, rank, suffixes[part]);
}

/* The kernel knows the present path of a mapped file, and a mapping takes no descriptor. */
bool journal_files_follow(struct journal *journal)
{
    const uintptr_t start = (uintptr_t)journal->mapping;
    const int saved_errno = errno;
    struct journal_folder found = {""};
    char link[64];

    snprintf(link, sizeof link, "/proc/self/map_files/%" PRIxPTR "-%" PRIxPTR, start,
             start + (uintptr_t)getpagesize());
    char *slash = readlink(link, found.path, sizeof found.path - 1) > 0 ? strrchr(found.path, '/') : NULL;
    errno = saved_errno;
    if (!slash || strcmp(slash, "/state") != 0)
        return false;
    *slash = '\0';
    if (strcmp(found.path, journal->folder.path) == 0)
        return false;
    journal->folder = found;
    return true;
}

/* With NULL, every journal's. */
static void close_those_of(struct engine *engine, const struct journal *journal)
{
    for (struct descriptor *slot = engine->descriptors; slot < engine->descriptors + ENGINE_DESCRIPTORS;
         slot++)
        if (slot->owner && (!journal || slot->owner == journal)) {
            close(slot->fd);
            *slot = (struct descriptor){0};
        }
}

static int open_file(struct journal *journal, int rank, enum journal_part part, int flags,
                     struct failure *failure)
{
    struct file_path path;

    name_file(&path, journal, rank, part);
    flags |= O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
    int fd = open(path.text, O_RDWR | flags, S_IRUSR | S_IWUSR);
    if (fd < 0 && errno == ENOENT && journal_files_follow(journal)) {
        name_file(&path, journal, rank, part);
        fd = open(path.text, O_RDWR | flags, S_IRUSR | S_IWUSR);
    }
    if (fd < 0 && errno == EMFILE) {
        close_those_of(journal->engine, NULL);
        fd = open(path.text, O_RDWR | flags, S_IRUSR | S_IWUSR);
    }
    if (fd < 0 && (errno == EROFS || errno == EACCES) && !(flags & O_CREAT))
        fd = open(path.text, O_RDONLY | flags);
    if (fd < 0)
        failure_record_errno(failure, errno, "%s the journal %s", flags & O_CREAT ? "creating" : "opening",
                             strrchr(path.text, '/') + 1);
    return fd;
}

static int get(struct journal *journal, int rank, enum journal_part part, int flags, struct failure *failure)
{
    struct engine *engine = journal->engine;
    const uint64_t key = part == JOURNAL_STATE ? UINT64_MAX : (uint64_t)rank * JOURNAL_PARTS + part;
    struct descriptor *slot = engine->descriptors;

    for (struct descriptor *other = slot; other < engine->descriptors + ENGINE_DESCRIPTORS; other++) {
        if (other->owner == journal && other->key == key) {
            other->last_use = ++engine->descriptor_uses;
            return other->fd;
        }
        if (other->last_use < slot->last_use)
            slot = other;
    }
    if (slot->owner)
        close(slot->fd);
    *slot = (struct descriptor){0};

    const int fd = open_file(journal, rank, part, flags, failure);
    if (fd >= 0)
        *slot = (struct descriptor){journal, key, ++engine->descriptor_uses, fd};
    return fd;
}

int journal_files_get(struct journal *journal, int rank, enum journal_part part, struct failure *failure)
{
    return get(journal, rank, part, 0, failure);
}

int journal_files_own(struct journal *journal, enum journal_part part, struct failure *failure)
{
    if (!*journal->folder.path) {
        failure_pass_on(failure, &journal->folder_failure);
        return -1;
    }
    const bool exists = part != JOURNAL_STATE && journal->created[part];
    const int fd = get(journal, journal->rank, part, exists ? 0 : O_CREAT, failure);
    if (fd >= 0 && part != JOURNAL_STATE)
        journal->created[part] = true;
    return fd;
}

void journal_files_remove(struct journal *journal, enum journal_part part)
{
    struct file_path path;

    if (!journal->created[part])
        return;
    journal_files_follow(journal);
    name_file(&path, journal, journal->rank, part);
    journal_files_close(journal);
    const bool stays = journal->uncached && part < JOURNAL_UNDO;
    if ((stays ? truncate(path.text, 0) : unlink(path.text)) == 0) {
        journal->created[part] = stays;
        journal->lengths[part] = 0;
    }
}

void journal_files_close(struct journal *journal)
{
    close_those_of(journal->engine, journal);
}

/* NFS shows another node's writes only to a descriptor that was opened after them. */
bool journal_files_measure(struct journal *journal, int rank, enum journal_part part, uint64_t *bytes,
                           struct failure *failure)
{
    struct file_path path;
    struct stat status;

    name_file(&path, journal, rank, part);
    if (journal->uncached ? fstat(get(journal, rank, part, 0, failure), &status) : lstat(path.text, &status))
        return FAILURE_ERRNO(failure, errno, "reading a journal");
    *bytes = (uint64_t)status.st_size;
    return true;
}

int journal_files_rank(const struct journal *journal, const char *name, enum journal_part part)
{
    char *end;
    const unsigned long rank = strtoul(name, &end, 10);

    return end > name && rank < journal->state.ranks && strcmp(end, suffixes[part]) == 0 ? (int)rank : -1;
}

bool journal_files_damaged(int rank, enum journal_part part, struct failure *failure)
{
    return FAILURE_AS(failure, FAILURE_DAMAGED, "the journal %d%s is damaged", rank, suffixes[part]);
}

bool journal_files_read(int fd, uint64_t offset, void *out, size_t bytes, struct failure *failure)
{
    for (size_t done = 0; done < bytes && fd >= 0;) {
        ssize_t moved = pread(fd, (char *)out + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0)
            return FAILURE_AS(failure, FAILURE_DAMAGED, "reading a journal: it was cut short");
        else if (errno != EINTR)
            return FAILURE_ERRNO(failure, errno, "reading a journal");
    }
    return fd >= 0;
}

bool journal_files_write(int fd, uint64_t offset, const void *data, size_t bytes, struct failure *failure)
{
    /* A write past this limit would not fail but kill the process, with SIGXFSZ. */
    struct rlimit limit;
    if (bytes > 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur)
        return FAILURE_ERRNO(failure, EFBIG, "writing the journal");

    for (size_t done = 0; done < bytes && fd >= 0;) {
        ssize_t moved = pwrite(fd, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return FAILURE_ERRNO(failure, moved ? errno : ENOSPC, "writing the journal");
    }
    return fd >= 0;
}
