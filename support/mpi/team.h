/* The ranks that share a file, and the ways in which they agree. A team of one agrees without MPI. */
#ifndef SUPPORT_MPI_TEAM_H
#define SUPPORT_MPI_TEAM_H

#include "support/failure.h"
#include "support/mpi/real_mpi.h"

#include <stdbool.h>
#include <stdint.h>

struct team {
    MPI_Comm comm; /* our own, so no message of ours can meet one of the program's; 0 without MPI */
    int rank;
    int size;
};

/* Every tag that is used on a team's communicator. */
enum team_tag { TAG_OFFER_EVEN, TAG_OFFER_ODD, TAG_REQUEST, TAG_FRAGMENT, TAG_REPORT, TAG_CLOCK };

enum { TEAM_MAX_VALUES = 8 };

/* Collective. */
bool team_form(struct team *team, MPI_Comm comm, struct failure *failure);

/* The same from a communicator that is a copy already, which the team then owns. Local. */
bool team_adopt(struct team *team, MPI_Comm copy, struct failure *failure);

void team_disband(struct team *team);

/*
 * Collective. True if no rank has failed. Otherwise every rank's `failure` becomes that of the lowest
 * rank that failed, and names that rank.
 */
bool team_agree(const struct team *team, struct failure *failure);

/* Collective. team_agree() that also replaces each of up to TEAM_MAX_VALUES values by its maximum. */
bool team_agree_on_max(const struct team *team, uint64_t *values, size_t count, struct failure *failure);

/* Collective. The same for any number of values. The first is its own, and `failure` is not NULL. */
bool team_agree_on_many(const struct team *team, uint64_t *votes, size_t count, struct failure *failure);

/* Collective. team_agree() that also fails, with `cause`, unless every rank has the same `value`. */
bool team_agree_on_same(const struct team *team, uint64_t value, const char *cause, struct failure *failure);

/* These are collective too, but a failure of MPI is this rank's alone. */

/* The ranks of `team` that are on this rank's node, in the same order. */
bool team_form_node(struct team *node, const struct team *team, struct failure *failure);

/* The ranks of `team` that are `member`s, in the same order. The others get a team of one. */
bool team_form_part(struct team *part, const struct team *team, bool member, struct failure *failure);

/* Replaces each value by its sum over the ranks. */
bool team_sum(const struct team *team, uint64_t *values, size_t count, struct failure *failure);

bool team_broadcast(const struct team *team, int root, void *data, size_t bytes, struct failure *failure);
bool team_wait(const struct team *team, struct failure *failure);

#endif
