#include "support/mpi/shared_clock.h"

#include "support/clock.h"
#include "support/numbers.h"

#include <sched.h>

/* The quickest of these bounds the error best. A first one can be slow, as it makes the connection. */
enum { ROUND_TRIPS = 8 };

/* One part in this is 50 in a million, the tolerance of a crystal that nothing disciplines. */
enum { DRIFT_SHARE = 20000 };

/* An event waits for at most twice this much drift, which takes two seconds. More is recorded as doubt. */
#define AWAITED_DRIFT 100000
#define STALE_AGE 1000000000

bool shared_clock_open(struct shared_clock *clock, const struct team *team, struct failure *failure)
{
    *clock = (struct shared_clock){0};
    team_form_node(&clock->node, team, failure);
    if (!team_agree(team, failure))
        return false;
    clock->several_nodes = clock->node.size < team->size;
    if (clock->several_nodes)
        team_form_part(&clock->leaders, team, clock->node.rank == 0, failure);
    return shared_clock_set(clock, team, failure);
}

void shared_clock_close(struct shared_clock *clock)
{
    team_disband(&clock->leaders);
    team_disband(&clock->node);
}

static bool send_setting(const struct shared_clock *clock, const struct clock_setting *setting, int rank,
                         struct failure *failure)
{
    return real_mpi_check(mpi.Send(setting, sizeof *setting, mpi.byte, rank, TAG_CLOCK, clock->leaders.comm),
                          "comparing clocks", failure);
}

static bool receive_setting(const struct shared_clock *clock, struct clock_setting *setting, int rank,
                            struct failure *failure)
{
    return real_mpi_check(
        mpi.Recv(setting, sizeof *setting, mpi.byte, rank, TAG_CLOCK, clock->leaders.comm, MPI_STATUS_IGNORE),
        "comparing clocks", failure);
}

static void tell_time(const struct shared_clock *clock, int child, struct failure *failure)
{
    struct clock_setting message;

    for (int trip = 0; trip < ROUND_TRIPS && receive_setting(clock, &message, child, failure); trip++) {
        message = clock->setting;
        message.time = clock_nanoseconds();
        send_setting(clock, &message, child, failure);
    }
}

/* The parent read its clock at some moment of the round trip, so its middle is wrong by at most half of it.
 */
static void ask_time(struct shared_clock *clock, int parent, struct failure *failure)
{
    struct clock_setting answer = {0};

    clock->setting.error = UINT64_MAX;
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        const uint64_t asked = clock_nanoseconds();
        if (!send_setting(clock, &answer, parent, failure) ||
            !receive_setting(clock, &answer, parent, failure))
            return;
        const uint64_t half = divide_up(clock_nanoseconds() - asked, 2);
        if (answer.error + half < clock->setting.error)
            clock->setting =
                (struct clock_setting){answer.time + answer.offset - (asked + half), answer.error + half,
                                       asked, (uint64_t)clock->leaders.rank};
    }
}

/* Down a binomial tree, so that the time and the error grow with the logarithm of the number of nodes. */
static void spread_time(struct shared_clock *clock, struct failure *failure)
{
    const int rank = clock->leaders.rank;

    for (int64_t distance = 1; distance < clock->leaders.size; distance *= 2)
        if (rank < distance && rank + distance < clock->leaders.size)
            tell_time(clock, (int)(rank + distance), failure);
        else if (rank >= distance && rank < 2 * distance)
            ask_time(clock, (int)(rank - distance), failure);
}

bool shared_clock_set(struct shared_clock *clock, const struct team *team, struct failure *failure)
{
    if (!team_agree_on_max(team, &clock->last_stamp, 1, failure))
        return false;
    const uint64_t now = clock_nanoseconds();

    clock->setting = (struct clock_setting){.offset = clock->last_stamp + 1 - now, .time = now};
    if (clock->several_nodes && clock->node.rank == 0)
        spread_time(clock, failure);
    team_broadcast(&clock->node, 0, &clock->setting, sizeof clock->setting, failure);
    return team_agree(team, failure);
}

bool shared_clock_is_stale(const struct shared_clock *clock)
{
    return clock->several_nodes && clock_nanoseconds() - clock->setting.time > STALE_AGE;
}

static uint64_t drift_at(const struct shared_clock *clock, uint64_t now)
{
    return clock->setting.node == 0 ? 0 : (now - smaller(now, clock->setting.time)) / DRIFT_SHARE;
}

static uint64_t awaited_error_at(const struct shared_clock *clock, uint64_t now)
{
    return clock->setting.error + smaller(drift_at(clock, now), AWAITED_DRIFT);
}

struct stamp shared_clock_stamp(struct shared_clock *clock)
{
    const uint64_t now = clock_nanoseconds();
    const uint64_t doubt = larger(drift_at(clock, now), AWAITED_DRIFT) - AWAITED_DRIFT;

    clock->last_stamp =
        larger(clock->last_stamp + 1, now + clock->setting.offset + awaited_error_at(clock, now));
    return (struct stamp){clock->last_stamp, (uint32_t)clock->setting.node,
                          (uint32_t)smaller(divide_up(doubt, 1000), UINT32_MAX)};
}

void shared_clock_outwait(const struct shared_clock *clock, struct stamp stamp)
{
    uint64_t now = clock_nanoseconds();

    for (; clock->several_nodes && now + clock->setting.offset <= stamp.time + awaited_error_at(clock, now);
         now = clock_nanoseconds())
        sched_yield();
}
