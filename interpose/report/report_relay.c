#include "interpose/report/report_relay.h"

#include "support/numbers.h"
#include "support/path.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[PATH_MAX];

/* The same for the processes of one job on this node; 0 outside any. Hydra gives no name, but is their
 * parent.
 */
static uint64_t identify_job(void)
{
    const char *name = getenv("PMIX_NAMESPACE"), *job = getenv("SLURM_JOB_ID"),
               *step = getenv("SLURM_STEP_ID");

    if (name)
        return hash_text(name);
    if (getenv("PMI_RANK"))
        return hash_mix(0, (uint64_t)getppid());
    return job && step ? hash_mix(hash_text(job), hash_text(step)) : 0;
}

/* A member holds a shared lock for as long as it lives. */
int report_relay_join(void)
{
    const uint64_t job = identify_job();
    char host[HOST_NAME_MAX + 1] = "";
    struct stat file;

    if (job == 0 || gethostname(host, sizeof host - 1) != 0 ||
        snprintf(path, sizeof path, "%s/h5sluice-report-%016" PRIx64, path_temporary_folder(),
                 hash_mix(hash_mix(job, geteuid()), hash_text(host))) >= (int)sizeof path)
        return -1;
    const int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    if (fd > STDERR_FILENO && fstat(fd, &file) == 0 && S_ISREG(file.st_mode) && file.st_uid == geteuid() &&
        file.st_nlink == 1 && flock(fd, LOCK_SH | LOCK_NB) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

/* The program may have closed the descriptor, and its number may be another file's by now. */
static bool is_still_ours(int relay, struct stat *file)
{
    struct stat named;
    return fstat(relay, file) == 0 && lstat(path, &named) == 0 && file->st_dev == named.st_dev &&
           file->st_ino == named.st_ino;
}

bool report_relay_hand_on(int relay, const void *records, size_t bytes)
{
    struct stat file;
    return is_still_ours(relay, &file) && write(relay, records, bytes) == (ssize_t)bytes;
}

char *report_relay_leave(int relay, size_t *bytes)
{
    struct stat file;
    char *recordss = NULL;

    if (!is_still_ours(relay, &file))
        return NULL;
    if (flock(relay, LOCK_UN) == 0 && flock(relay, LOCK_EX | LOCK_NB) == 0 && is_still_ours(relay, &file)) {
        unlink(path);
        recordss = malloc((size_t)file.st_size + 1);
        const ssize_t got = recordss ? pread(relay, recordss, (size_t)file.st_size, 0) : 0;
        *bytes = got > 0 ? (size_t)got : 0;
    }
    close(relay);
    return recordss;
}
