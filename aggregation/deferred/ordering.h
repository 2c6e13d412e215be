/* What orders the deferred writes and reads of a team's ranks: their clock and their meetings. */
#ifndef AGGREGATION_DEFERRED_ORDERING_H
#define AGGREGATION_DEFERRED_ORDERING_H

#include "aggregation/engine/file.h"
#include "support/mpi/meeting.h"
#include "support/mpi/shared_clock.h"

/* The files of one team share it, since MPI may have few communicators to give. */
struct ordering {
    MPI_Comm team_comm;
    size_t users;
    struct shared_clock clock;
    struct meeting meeting;
    struct patience {
        unsigned halvings; /* of WAIT */
        bool warned;
    } patience[MEETING_OF_ALL];
    struct ordering *next;
};

enum { ORDERING_MAX_VALUES = MEETING_MAX_VALUES - 1 };

/* Both are collective. The first gives NULL on every rank or on none. */
struct ordering *ordering_join(struct file *file, struct failure *failure);
void ordering_leave(struct ordering *ordering, struct engine *engine);

/*
 * meeting_attend() for a file that has a journal. True if every rank is here, and so will go on to the same
 * collective calls.
 */
bool ordering_meet(struct file *file, enum meeting_kind kind, uint64_t *values, size_t count);

#endif
