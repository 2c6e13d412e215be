#include "support/mpi/meeting.h"

#include "support/clock.h"

enum { HIGHEST_KIND, NEGATED_LOWEST_KIND, FIRST_VALUE };
enum { HERE, LEFT, LEFT_FOR_GOOD };

/* After a failure of MPI nothing more can be waited for, so the request counts as complete. */
static bool completes(MPI_Request *request, uint64_t deadline)
{
    int done = false;

    while (mpi.Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        if (clock_nanoseconds() >= deadline)
            return false;
    return true;
}

static void forget_finished(struct meeting *meeting, uint64_t deadline)
{
    for (; meeting->count > 0; meeting->count--) {
        struct attendance *oldest = &meeting->attendances[meeting->oldest];
        if (!completes(&oldest->requests[0], deadline) || !completes(&oldest->requests[1], deadline))
            return;
        meeting->suspended |= oldest->departure == LEFT_FOR_GOOD;
        meeting->oldest = (meeting->oldest + 1) % MEETING_MAX_AHEAD;
    }
}

static bool post(const struct meeting *meeting, int64_t *values, int count, MPI_Request *request)
{
    *request = mpi.request_null;
    return mpi.Iallreduce(MPI_IN_PLACE, values, count, mpi.int64, mpi.max, meeting->team.comm, request) ==
           MPI_SUCCESS;
}

/* NULL if this rank has given up waiting. */
static const struct attendance *attend_once(struct meeting *meeting, enum meeting_kind kind,
                                            uint64_t deadline, const uint64_t *values, size_t count)
{
    struct attendance *own = &meeting->attendances[(meeting->oldest + meeting->count++) % MEETING_MAX_AHEAD];

    *own = (struct attendance){.arrival = {kind, -(int64_t)kind}};
    for (size_t i = 0; i < count; i++)
        own->arrival[FIRST_VALUE + i] = (int64_t)values[i];
    const bool arrived = post(meeting, own->arrival, FIRST_VALUE + MEETING_MAX_VALUES, &own->requests[0]) &&
                         completes(&own->requests[0], deadline);

    /* The last place is kept for MEETING_OF_ALL. */
    meeting->suspended |= !arrived && meeting->count >= MEETING_MAX_AHEAD - 1;
    own->departure = arrived ? HERE : meeting->suspended ? LEFT_FOR_GOOD : LEFT;
    if (!post(meeting, &own->departure, 1, &own->requests[1]) || !arrived)
        return NULL;
    forget_finished(meeting, UINT64_MAX);
    return own;
}

enum meeting_outcome meeting_attend(struct meeting *meeting, enum meeting_kind kind,
                                    uint64_t wait_nanoseconds, uint64_t *values, size_t count)
{
    if (meeting->team.size == 1)
        return MEETING_HELD;
    forget_finished(meeting, 0);

    /* A rank that has yet to come to an earlier meeting is not worth a writer's wait. */
    const bool waits = kind != MEETING_WRITE || meeting->count == 0;
    const uint64_t deadline =
        kind == MEETING_OF_ALL ? UINT64_MAX : clock_nanoseconds() + (waits ? wait_nanoseconds : 0);

    while (kind == MEETING_OF_ALL || !meeting->suspended) {
        const struct attendance *own = attend_once(meeting, kind, deadline, values, count);
        if (!own)
            return waits ? MEETING_TIMED_OUT : MEETING_MISSED;
        if (-own->arrival[NEGATED_LOWEST_KIND] < kind)
            continue;
        if (own->departure != HERE || own->arrival[HIGHEST_KIND] != kind)
            break;
        meeting->suspended = false;
        for (size_t i = 0; i < count; i++)
            values[i] = (uint64_t)own->arrival[FIRST_VALUE + i];
        return MEETING_HELD;
    }
    return MEETING_MISSED;
}
