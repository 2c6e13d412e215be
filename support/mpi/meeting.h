/*
 * A wait for the other ranks at a call that some of them may never make. Each attendance takes two
 * non-blocking reductions. All post the first on arrival. A rank that sees it complete posts "here" in the
 * second, and one that gives up posts "left" and goes on. So whoever learns the outcome learns the same.
 */
#ifndef SUPPORT_MPI_MEETING_H
#define SUPPORT_MPI_MEETING_H

#include "support/mpi/team.h"

/* Where ranks come for different kinds, those with the first give up at once, and the others wait on. */
enum meeting_kind { MEETING_WRITE, MEETING_READ, MEETING_OF_ALL };

enum meeting_outcome { MEETING_HELD, MEETING_MISSED, MEETING_TIMED_OUT };

/* A rank that gets this far ahead ends the meetings until the next MEETING_OF_ALL. */
enum { MEETING_MAX_VALUES = 8, MEETING_MAX_AHEAD = 64 };

/* Starts zeroed but for `team`, whose communicator is used for nothing else. */
struct meeting {
    struct team team;
    struct attendance {
        MPI_Request requests[2];
        int64_t arrival[2 + MEETING_MAX_VALUES];
        int64_t departure;
    } attendances[MEETING_MAX_AHEAD];
    size_t oldest, count; /* of those that this rank has left, and the others have yet to come to */
    bool suspended;
};

/*
 * If it is held, each value, which is below 2^63, becomes its maximum. MEETING_OF_ALL is for calls that every
 * rank must make: it waits without limit, and settles all earlier meetings.
 */
enum meeting_outcome meeting_attend(struct meeting *meeting, enum meeting_kind kind,
                                    uint64_t wait_nanoseconds, uint64_t *values, size_t count);

#endif
