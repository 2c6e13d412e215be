/*
 * Stamps that order events across the nodes of a team. The ranks of a node read one clock. Nodes measure
 * their offsets by round trips, so each knows how wrong it can be: an event takes the latest time that it may
 * be, and does not end before that time has surely passed. Whatever starts after it has ended then has a
 * later stamp.
 */
#ifndef SUPPORT_MPI_SHARED_CLOCK_H
#define SUPPORT_MPI_SHARED_CLOCK_H

#include "support/mpi/team.h"

/* Times are in nanoseconds. */
struct shared_clock {
    struct team node;
    struct team leaders; /* on the first rank of each node, if there are several */
    bool several_nodes;
    struct clock_setting {
        uint64_t offset; /* from this node's clock to the team's */
        uint64_t error;
        uint64_t time; /* by this node's clock */
        uint64_t node; /* 0 is the one whose clock is the team's */
    } setting;
    uint64_t last_stamp; /* the highest that this rank has given or seen */
};

struct stamp {
    uint64_t time;
    uint32_t node;
    uint32_t doubt_microseconds; /* by which the node's clock may have drifted, beyond what is waited for */
};

/* These are collective. Call shared_clock_close() whatever the result. */
bool shared_clock_open(struct shared_clock *clock, const struct team *team, struct failure *failure);
void shared_clock_close(struct shared_clock *clock);

/* Collective. Measures the offsets again. Later stamps exceed all earlier ones. */
bool shared_clock_set(struct shared_clock *clock, const struct team *team, struct failure *failure);

/* True if setting it again would be worth its cost. */
bool shared_clock_is_stale(const struct shared_clock *clock);

struct stamp shared_clock_stamp(struct shared_clock *clock);
void shared_clock_outwait(const struct shared_clock *clock, struct stamp stamp);

#endif
