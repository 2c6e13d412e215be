#include "aggregation/deferred/journal/journal_record.h"

#include "support/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const suffixes[JOURNAL_PARTS] = {".data", ".index"};

uint64_t journal_record_checksum(const struct journal_record *record)
{
    const char *bytes = (const char *)record;
    uint64_t hash = 0;

    /* The words are mixed apart from one another, so that the processor can overlap them. */
    for (size_t at = sizeof record->checksum; at < record->bytes; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, bytes + at, sizeof word);
        hash += hash_mix(at << 32, word);
    }
    return hash;
}

const struct journal_entry *journal_record_next(const struct journal_record *record,
                                                const struct journal_entry *entry)
{
    const char *next = entry ? (const char *)entry + entry->bytes : (const char *)(record + 1);
    return next < (const char *)record + record->bytes ? (const void *)next : NULL;
}

int journal_part_open(int folder, int rank, enum journal_part part, bool create, struct failure *failure)
{
    char name[32];

    snprintf(name, sizeof name, "%d%s", rank, suffixes[part]);
    int fd = openat(folder, name, (create ? O_RDWR | O_CREAT | O_EXCL : O_RDONLY) | O_NOFOLLOW | O_CLOEXEC,
                    S_IRUSR | S_IWUSR);
    if (fd < 0)
        failure_record(failure, "%s the journal %s: %s", create ? "creating" : "opening", name,
                       strerror(errno));
    return fd;
}

int journal_part_indexed_rank(const char *name)
{
    char *end;
    long rank = strtol(name, &end, 10);
    return end > name && rank >= 0 && rank <= INT_MAX && strcmp(end, suffixes[JOURNAL_INDEX]) == 0 ? (int)rank
                                                                                                   : -1;
}

bool journal_part_read(int fd, uint64_t offset, void *out, size_t bytes, struct failure *failure)
{
    for (size_t done = 0; done < bytes;) {
        ssize_t moved = pread(fd, (char *)out + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return FAILURE(failure, "reading a journal: %s", moved ? strerror(errno) : "it was cut short");
    }
    return true;
}

bool journal_part_write(int fd, uint64_t offset, const void *data, size_t bytes, struct failure *failure)
{
    /* A write past this limit would not fail but kill the process, with SIGXFSZ. */
    struct rlimit limit;
    if (bytes > 0 && getrlimit(RLIMIT_FSIZE, &limit) == 0 && offset + bytes > limit.rlim_cur)
        return FAILURE(failure, "writing the journal: %s", strerror(EFBIG));

    for (size_t done = 0; done < bytes;) {
        ssize_t moved = pwrite(fd, (const char *)data + done, bytes - done, (off_t)(offset + done));
        if (moved > 0)
            done += (size_t)moved;
        else if (moved == 0 || errno != EINTR)
            return FAILURE(failure, "writing the journal: %s", strerror(moved ? errno : ENOSPC));
    }
    return true;
}
