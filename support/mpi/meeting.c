#include "support/mpi/meeting.h"

#include "support/clock.h"
#include "support/numbers.h"

#include <stdlib.h>

enum { HIGHEST_KIND, NEGATED_LOWEST_KIND, CLOCK_IS_STALE, FIRST_VALUE };
enum { HERE, LEFT, LEFT_FOR_GOOD };

/* A rank that gets this far ahead ends the meetings until the next one of all. */
enum { MAX_AHEAD = 64 };

/*
 * A program whose ranks take turns would pay every wait in full, so a miss halves the next several times.
 * Order is worth waiting for, and each meeting that is held wins some of the wait back. Sharing is not.
 */
static const struct halving_rule {
    unsigned per_miss, most, undone_per_success;
} halving_rules[] = {[MEETING_FOR_ORDER] = {2, 10, 1}, [MEETING_FOR_SHARING] = {3, 63, 0}};

struct meeting {
    struct meetings *all;
    struct meeting *next;
    enum meeting_purpose purpose;
    size_t users;
    uint64_t joins;
    struct team files_team;
    struct team team; /* a copy whose communicator is used for nothing else */
    struct shared_clock clock;

    struct attendance {
        MPI_Request requests[2];
        int64_t arrival[FIRST_VALUE + MEETING_MAX_VALUES];
        int64_t presence;
    } attendances[MAX_AHEAD];
    size_t oldest, count; /* of those that this rank has left, and the others have yet to come to */
    bool suspended;
    unsigned halvings[MEETING_OF_ALL];
    uint64_t timeouts[MEETING_OF_ALL];
};

static struct meeting **link_to(struct meetings *all, const struct team *team, enum meeting_purpose purpose)
{
    struct meeting **link = &all->first;

    while (*link && ((*link)->files_team.comm != team->comm || (*link)->purpose != purpose))
        link = &(*link)->next;
    return link;
}

static void destroy(struct meeting *meeting)
{
    if (meeting) {
        shared_clock_close(&meeting->clock);
        team_disband(&meeting->team);
    }
    free(meeting);
}

static struct meeting *create(struct meetings *all, const struct team *team, enum meeting_purpose purpose,
                              struct failure *failure)
{
    struct meeting *meeting = failure_calloc(failure, 1, sizeof *meeting);

    if (team_agree(team, failure) && meeting) {
        *meeting = (struct meeting){.all = all, .purpose = purpose, .files_team = *team, .team.size = 1};
        if (team->size > 1)
            team_form(&meeting->team, team->comm, failure);
        if (purpose == MEETING_FOR_ORDER ? shared_clock_open(&meeting->clock, team, failure)
                                         : team_agree(team, failure))
            return meeting;
    }
    destroy(meeting);
    return NULL;
}

struct meeting *meeting_join(struct meetings *all, const struct team *team, enum meeting_purpose purpose,
                             struct failure *failure)
{
    struct meeting **link = link_to(all, team, purpose);

    if (*link || (*link = create(all, team, purpose, failure))) {
        (*link)->users++;
        (*link)->joins++;
    }
    return *link;
}

void meeting_leave(struct meeting *meeting)
{
    if (--meeting->users > 0)
        return;
    *link_to(meeting->all, &meeting->files_team, meeting->purpose) = meeting->next;
    destroy(meeting);
}

uint64_t meeting_joins(const struct meeting *meeting)
{
    return meeting->joins;
}

struct shared_clock *meeting_clock(struct meeting *meeting)
{
    return &meeting->clock;
}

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
        meeting->suspended |= oldest->presence == LEFT_FOR_GOOD;
        meeting->oldest = (meeting->oldest + 1) % MAX_AHEAD;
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
    struct attendance *own = &meeting->attendances[(meeting->oldest + meeting->count++) % MAX_AHEAD];

    *own = (struct attendance){.arrival = {kind, -(int64_t)kind, shared_clock_is_stale(&meeting->clock)}};
    for (size_t i = 0; i < count; i++)
        own->arrival[FIRST_VALUE + i] = (int64_t)values[i];
    const bool arrived = post(meeting, own->arrival, FIRST_VALUE + MEETING_MAX_VALUES, &own->requests[0]) &&
                         completes(&own->requests[0], deadline);

    /* The last place is kept for MEETING_OF_ALL. */
    meeting->suspended |= !arrived && meeting->count >= MAX_AHEAD - 1;
    own->presence = arrived ? HERE : meeting->suspended ? LEFT_FOR_GOOD : LEFT;
    if (!post(meeting, &own->presence, 1, &own->requests[1]) || !arrived)
        return NULL;
    forget_finished(meeting, UINT64_MAX);
    return own;
}

enum result { HELD, MISSED, TIMED_OUT };

static enum result attend(struct meeting *meeting, enum meeting_kind kind, uint64_t wait_nanoseconds,
                          uint64_t *values, size_t count)
{
    forget_finished(meeting, 0);

    /* A rank that has yet to come to an earlier meeting is not worth a writer's wait. */
    const bool waits = kind != MEETING_WRITE || meeting->count == 0;
    const uint64_t deadline =
        kind == MEETING_OF_ALL ? UINT64_MAX : clock_nanoseconds() + (waits ? wait_nanoseconds : 0);

    while (kind == MEETING_OF_ALL || !meeting->suspended) {
        const struct attendance *own = attend_once(meeting, kind, deadline, values, count);
        if (!own)
            return waits ? TIMED_OUT : MISSED;
        if (-own->arrival[NEGATED_LOWEST_KIND] < kind)
            continue;
        if (own->presence != HERE || own->arrival[HIGHEST_KIND] != kind)
            break;
        meeting->suspended = false;
        for (size_t i = 0; i < count; i++)
            values[i] = (uint64_t)own->arrival[FIRST_VALUE + i];
        if (own->arrival[CLOCK_IS_STALE])
            shared_clock_set(&meeting->clock, &meeting->files_team, &(struct failure){0});
        return HELD;
    }
    return MISSED;
}

enum meeting_outcome meeting_attend(struct meeting *meeting, enum meeting_kind kind, struct meeting_wait wait,
                                    uint64_t *values, size_t count)
{
    if (meeting->team.size == 1 || wait.longest == 0)
        return meeting->team.size == 1 ? MEETING_HELD : MEETING_MISSED;

    const struct halving_rule *rule = &halving_rules[meeting->purpose];
    unsigned *halvings =
        meeting->purpose == MEETING_FOR_ORDER ? &meeting->halvings[kind] : &meeting->all->sharing_halvings;
    const enum result result =
        attend(meeting, kind, larger(wait.longest >> *halvings, smaller(wait.longest, wait.shortest)), values,
               count);

    if (result == HELD)
        *halvings -= (unsigned)smaller(*halvings, rule->undone_per_success);
    if (result != TIMED_OUT)
        return result == HELD ? MEETING_HELD : MEETING_MISSED;
    *halvings = (unsigned)smaller(*halvings + rule->per_miss, rule->most);
    return meeting->timeouts[kind]++ == 0 ? MEETING_FIRST_TIMEOUT : MEETING_MISSED;
}

bool meeting_attend_all(struct meeting *meeting, uint64_t *values, size_t count)
{
    return meeting->team.size == 1 || attend(meeting, MEETING_OF_ALL, 0, values, count) == HELD;
}
