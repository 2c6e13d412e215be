/*
 * Ranks that lack the library make other MPI calls than we do, so an opening with them never ends. No call
 * could find that out, since they would have to take part in it. So a thread says it, once, after a long
 * wait.
 */
#ifndef SUPPORT_MPI_ABSENT_RANKS_H
#define SUPPORT_MPI_ABSENT_RANKS_H

#include "support/hdf5/real_hdf5.h"
#include "support/mpi/team.h"

#include <pthread.h>
#include <semaphore.h>

/* Starts zeroed, and must not move. */
struct absent_ranks_watch {
    const char *file_name; /* NULL unless the thread runs */
    pthread_t thread;
    sem_t ended;
};

/* Around the whole of an opening, if `access_list` is for MPI-IO. `table` may be NULL. Both keep errno. */
void absent_ranks_watch(struct absent_ranks_watch *watch, const struct real_hdf5 *table, hid_t access_list,
                        const char *file_name);
void absent_ranks_end_watch(struct absent_ranks_watch *watch);

/* These ranks have met. If they are all of the job's, a long wait is from now on only for late ones. */
void absent_ranks_note_meeting(const struct team *team);

#endif
