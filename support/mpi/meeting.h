/*
 * A wait for the other ranks at a call that some of them may never make. Each attendance takes two
 * non-blocking reductions. All post the first on arrival. A rank that sees it complete posts "here" in the
 * second, and one that gives up posts "left" and goes on. So whoever learns the outcome learns the same.
 */
#ifndef SUPPORT_MPI_MEETING_H
#define SUPPORT_MPI_MEETING_H

#include "support/mpi/shared_clock.h"

/* Each has meetings of its own, so that a miss that costs only speed does not weaken the order of writes. */
enum meeting_purpose { MEETING_FOR_ORDER, MEETING_FOR_SHARING };

/* Where ranks come for different kinds, those with the first give up at once, and the others wait on. */
enum meeting_kind { MEETING_WRITE, MEETING_READ, MEETING_OF_ALL };

enum meeting_outcome { MEETING_HELD, MEETING_MISSED, MEETING_FIRST_TIMEOUT /* of that kind */ };

enum { MEETING_MAX_VALUES = 7 };

/* All those of a process. It starts zeroed. */
struct meetings {
    struct meeting *first;
    unsigned sharing_halvings; /* of the wait; they outlast the files */
};

/*
 * Both are collective. The first gives NULL on every rank or on none. The files of one team share a meeting,
 * since MPI may have few communicators to give.
 */
struct meeting *meeting_join(struct meetings *all, const struct team *team, enum meeting_purpose purpose,
                             struct failure *failure);
void meeting_leave(struct meeting *meeting);

/* How often it has been joined. Just after that, it tells a file from the team's others, on every rank. */
uint64_t meeting_joins(const struct meeting *meeting);

/* Of a meeting for order, which sets it again whenever it is stale. */
struct shared_clock *meeting_clock(struct meeting *meeting);

/* In nanoseconds. Each wait that runs out shortens the next ones from `longest` towards `shortest`. */
struct meeting_wait {
    uint64_t longest, shortest;
};

/* If it is held, each value, which is below 2^63, becomes its maximum, and all ranks are at the same call. */
enum meeting_outcome meeting_attend(struct meeting *meeting, enum meeting_kind kind, struct meeting_wait wait,
                                    uint64_t *values, size_t count);

/* For calls that every rank must make. It waits without limit, and settles all earlier meetings. */
bool meeting_attend_all(struct meeting *meeting, uint64_t *values, size_t count);

#endif
