#include "support/mpi/absent_ranks.h"

#include "support/hdf5/error_stack.h"
#include "support/log.h"
#include "support/text.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

enum { PATIENCE_SECONDS = 30 };

static atomic_bool has_no_more_to_say;

static void *wait_and_warn(void *argument)
{
    struct absent_ranks_watch *watch = argument;
    struct timespec until;
    int status;

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += PATIENCE_SECONDS;
    while ((status = sem_timedwait(&watch->ended, &until)) != 0 && errno == EINTR)
        continue;
    if (status != 0 && !atomic_exchange(&has_no_more_to_say, true))
        log_warning(
            "this rank has waited %d s for the others to open %s, and goes on waiting; unless they are only "
            "late, some lack libh5sluice.so in LD_PRELOAD, and the job will hang: start every rank through "
            "the launcher (mpirun h5sluice -- PROGRAM), or pass the variable on (mpirun -x LD_PRELOAD)",
            PATIENCE_SECONDS, text_word(watch->file_name).text);
    return NULL;
}

static bool is_for_mpi_io(const struct real_hdf5 *table, hid_t access_list)
{
    struct hush hush;

    if (!table || !table->Pget_fapl_mpio)
        return false;
    error_stack_hush(&hush, table);
    const bool is = table->Pget_fapl_mpio(access_list, NULL, NULL) >= 0;
    error_stack_restore(&hush);
    return is;
}

void absent_ranks_watch(struct absent_ranks_watch *watch, const struct real_hdf5 *table, hid_t access_list,
                        const char *file_name)
{
    const int saved_errno = errno;
    sigset_t all, saved;

    if (!has_no_more_to_say && file_name && is_for_mpi_io(table, access_list) &&
        sem_init(&watch->ended, 0, 0) == 0) {
        watch->file_name = file_name;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, &saved);
        if (pthread_create(&watch->thread, NULL, wait_and_warn, watch) != 0)
            watch->file_name = NULL;
        pthread_sigmask(SIG_SETMASK, &saved, NULL);
    }
    errno = saved_errno;
}

void absent_ranks_end_watch(struct absent_ranks_watch *watch)
{
    const int saved_errno = errno;

    if (watch->file_name) {
        sem_post(&watch->ended);
        pthread_join(watch->thread, NULL);
        sem_destroy(&watch->ended);
        watch->file_name = NULL;
    }
    errno = saved_errno;
}

void absent_ranks_note_meeting(const struct team *team)
{
    int job_size = 0;

    if (mpi.Comm_size(mpi.comm_world, &job_size) == MPI_SUCCESS && team->size >= job_size)
        has_no_more_to_say = true;
}
