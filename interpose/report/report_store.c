#include "interpose/report/report_store.h"

#include "support/log.h"
#include "support/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/*
 * A document is OPENING, the time, the job's totals, BEFORE_FILES, the objects with commas between them, and
 * CLOSING.
 */
#define OPENING "{\n  \"h5sluice\": \"" PACKAGE_VERSION "\",\n  \"written_unix_us\": "
#define BEFORE_FILES "},\n  \"files\": [\n"
#define CLOSING "\n  ]\n}\n"

#define DRAFT_SUFFIX ".h5sluice-draft"
#define HDF5_SIGNATURE "\211HDF\r\n\032\n"

enum {
    HEAD_BYTES = 512,
    MIN_USER_BLOCK_BYTES = 512,
    POLL_US = 2000,
    /* Writing a draft takes milliseconds. One that stands unchanged this long was left by a kill. */
    ABANDONED_US = 5000000,
    /* A document from further in the future than nodes' clocks differ is not this job's. */
    MAX_CLOCK_SKEW_US = 60000000,
};

enum { OPENINGS, BYTES_IN, BYTES_OUT, FORWARDED_BYTES, AVOIDABLE_BYTES, TOTAL_US, TOTALS };

static const char *const before_total[TOTALS] = {
    ",\n  \"job\": {\"openings\": ", ", \"bytes_in\": ",        ", \"bytes_out\": ",
    ", \"forwarded_bytes\": ",       ", \"avoidable_bytes\": ", ", \"total_us\": "};

/* What one closing adds to the document. */
struct addition {
    const char *file_object;
    uint64_t totals[TOTALS];
};

/* The objects that this job has stored so far, as a range of an open file, and their totals. */
struct earlier_files {
    int fd;
    off_t start, end;
    uint64_t totals[TOTALS];
};

static uint64_t process_start_us;

static uint64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

__attribute__((constructor)) static void note_process_start(void)
{
    process_start_us = now_us();
}

double report_store_elapsed_seconds(void)
{
    return (double)(now_us() - process_start_us) * 1e-6;
}

/*
 * Ranks of disjoint communicators cannot agree on a name for the job, and not every launcher gives one.
 * But MPI_Init waits for all ranks, so this job writes only after each of its processes has started,
 * and an earlier job wrote before any did.
 */
static bool is_this_job(uint64_t written_us)
{
    return written_us >= process_start_us && written_us <= now_us() + MAX_CLOCK_SKEW_US;
}

static bool system_failure(struct failure *failure)
{
    return FAILURE(failure, "%s", strerror(errno));
}

static bool write_all(int fd, const char *data, size_t bytes)
{
    while (bytes > 0) {
        ssize_t written = write(fd, data, bytes);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        data += written;
        bytes -= (size_t)written;
    }
    return true;
}

static bool write_text(int fd, const char *text)
{
    return write_all(fd, text, strlen(text));
}

void report_store_print(const char *table)
{
    write_text(STDERR_FILENO, table);
}

/* The signature comes after the user block, whose size is 0 or a power of two. */
static bool is_hdf5(int fd, off_t file_bytes)
{
    char signature[sizeof HDF5_SIGNATURE] = "";
    for (off_t at = 0; at < file_bytes; at = at ? 2 * at : MIN_USER_BLOCK_BYTES)
        if (pread(fd, signature, sizeof signature - 1, at) > 0 && strcmp(signature, HDF5_SIGNATURE) == 0)
            return true;
    return false;
}

static bool take_totals(char **text, uint64_t totals[TOTALS])
{
    for (int i = 0; i < TOTALS; i++) {
        if (strncmp(*text, before_total[i], strlen(before_total[i])) != 0)
            return false;
        totals[i] = strtoull(*text + strlen(before_total[i]), text, 10);
    }
    return true;
}

/* Leaves the range empty unless `earlier->fd` holds a whole document of this job. */
static bool find_earlier_files(struct earlier_files *earlier, struct failure *failure)
{
    char head[HEAD_BYTES] = "";
    char tail[sizeof CLOSING] = "";
    uint64_t totals[TOTALS];
    char *at;
    off_t end = lseek(earlier->fd, 0, SEEK_END) - (off_t)strlen(CLOSING);

    if (pread(earlier->fd, head, sizeof head - 1, 0) < 0)
        return system_failure(failure);
    if (is_hdf5(earlier->fd, end))
        return FAILURE(failure, "it is an HDF5 file, and is left as it is");
    if (strncmp(head, OPENING, strlen(OPENING)) == 0 &&
        is_this_job(strtoull(head + strlen(OPENING), &at, 10)) && take_totals(&at, totals) &&
        strncmp(at, BEFORE_FILES, strlen(BEFORE_FILES)) == 0 &&
        pread(earlier->fd, tail, sizeof tail - 1, end) > 0 && strcmp(tail, CLOSING) == 0) {
        earlier->start = at - head + (off_t)strlen(BEFORE_FILES);
        earlier->end = end;
        memcpy(earlier->totals, totals, sizeof totals);
    }
    return true;
}

static bool copy_earlier_files(int fd, const struct earlier_files *earlier)
{
    char block[32 * KIB];
    for (off_t at = earlier->start; at < earlier->end;) {
        ssize_t bytes = pread(earlier->fd, block, smaller(sizeof block, (uint64_t)(earlier->end - at)), at);
        if (bytes <= 0 || !write_all(fd, block, (size_t)bytes))
            return false;
        at += bytes;
    }
    return earlier->start >= earlier->end || write_text(fd, ",\n");
}

/* Closes `fd`. */
static bool write_document(int fd, const struct earlier_files *earlier, const struct addition *addition,
                           struct failure *failure)
{
    char head[HEAD_BYTES];
    int used = snprintf(head, sizeof head, OPENING "%" PRIu64, now_us());

    for (int i = 0; i < TOTALS; i++) {
        const uint64_t old = earlier->totals[i], more = addition->totals[i];
        used += snprintf(head + used, sizeof head - (size_t)used, "%s%" PRIu64, before_total[i],
                         i == TOTAL_US ? larger(old, more) : old + more);
    }
    if (!write_text(fd, head) || !write_text(fd, BEFORE_FILES) || !copy_earlier_files(fd, earlier) ||
        !write_text(fd, addition->file_object) || !write_text(fd, CLOSING))
        system_failure(failure);
    if (close(fd) != 0)
        system_failure(failure);
    return !failure->failed;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/*
 * Creates the draft, which is also the lock: it exists from here until it is renamed. File locks would
 * not do, because parallel file systems are often mounted without them.
 */
static int claim_draft(const char *draft_path)
{
    struct stat seen = {0};
    for (int unchanged_us = 0;; unchanged_us += POLL_US) {
        int fd = open(draft_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || errno != EEXIST)
            return fd;

        struct stat draft;
        if (lstat(draft_path, &draft) == 0 &&
            !(is_same_file(&draft, &seen) && draft.st_mtim.tv_sec == seen.st_mtim.tv_sec)) {
            seen = draft;
            unchanged_us = 0;
        }
        if (unchanged_us >= ABANDONED_US && unlink(draft_path) != 0 && errno != ENOENT)
            return -1;
        usleep(POLL_US);
    }
}

static bool replace_document(const char *path, const struct addition *addition, struct failure *failure)
{
    char draft_path[PATH_MAX + sizeof DRAFT_SUFFIX];
    snprintf(draft_path, sizeof draft_path, "%s" DRAFT_SUFFIX, path);
    int draft_fd = claim_draft(draft_path);
    if (draft_fd < 0)
        return system_failure(failure);

    /* Opened for writing as well, so that a file which its owner has protected is not replaced. */
    struct earlier_files earlier = {.fd = open(path, O_RDWR | O_CLOEXEC)};
    struct stat old;
    if (earlier.fd < 0 && errno != ENOENT)
        system_failure(failure);
    if (earlier.fd >= 0 && find_earlier_files(&earlier, failure) && fstat(earlier.fd, &old) == 0)
        fchmod(draft_fd, old.st_mode & ACCESSPERMS);

    if (write_document(draft_fd, &earlier, addition, failure) && rename(draft_path, path) != 0)
        system_failure(failure);
    if (failure->failed)
        unlink(draft_path);
    if (earlier.fd >= 0)
        close(earlier.fd);
    return !failure->failed;
}

/* /dev/stdout may lead to a regular file, which a rename would take from under the program. */
static bool is_stream(const char *path)
{
    struct stat target, standard;
    return stat(path, &target) == 0 &&
           (!S_ISREG(target.st_mode) ||
            (fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&target, &standard)) ||
            (fstat(STDERR_FILENO, &standard) == 0 && is_same_file(&target, &standard)));
}

static bool stream_document(const char *path, const struct addition *addition, struct failure *failure)
{
    int fd = log_open(path, 0);
    if (fd < 0)
        return system_failure(failure);
    return write_document(fd, &(struct earlier_files){.fd = -1}, addition, failure);
}

bool report_store_add(const char *path, const char *file_object, const struct report_totals *totals,
                      double process_seconds, struct failure *failure)
{
    const struct addition addition = {file_object,
                                      {totals->openings, totals->bytes_in, totals->bytes_out,
                                       totals->forwarded_bytes, totals->avoidable_bytes,
                                       (uint64_t)(process_seconds * 1e6)}};
    char link_target[PATH_MAX];

    if (is_stream(path))
        return stream_document(path, &addition, failure);
    return replace_document(realpath(path, link_target) ? link_target : path, &addition, failure);
}
