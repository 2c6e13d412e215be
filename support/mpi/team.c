#include "support/mpi/team.h"

#include "support/log.h"

static bool count_members(struct team *team, int code, struct failure *failure)
{
    static const char action[] = "making a communicator";

    return real_mpi_check(code, action, failure) &&
           real_mpi_check(mpi.Comm_rank(team->comm, &team->rank), action, failure) &&
           real_mpi_check(mpi.Comm_size(team->comm, &team->size), action, failure);
}

bool team_adopt(struct team *team, MPI_Comm copy, struct failure *failure)
{
    team->comm = copy;
    return count_members(team, MPI_SUCCESS, failure);
}

bool team_form(struct team *team, MPI_Comm comm, struct failure *failure)
{
    return count_members(team, mpi.Comm_dup(comm, &team->comm), failure);
}

bool team_form_node(struct team *node, const struct team *team, struct failure *failure)
{
    *node = (struct team){.size = 1};
    return team->size == 1 || count_members(node,
                                            mpi.Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank,
                                                                mpi.info_null, &node->comm),
                                            failure);
}

bool team_form_part(struct team *part, const struct team *team, bool member, struct failure *failure)
{
    MPI_Comm comm = team->comm;
    const int code = mpi.Comm_split(team->comm, member ? 0 : MPI_UNDEFINED, team->rank, &comm);

    *part = (struct team){.comm = member && code == MPI_SUCCESS ? comm : 0, .size = 1};
    return !member || count_members(part, code, failure);
}

void team_disband(struct team *team)
{
    if (team->comm)
        mpi.Comm_free(&team->comm);
}

bool team_agree(const struct team *team, struct failure *failure)
{
    return team_agree_on_max(team, NULL, 0, failure);
}

static void spread_failure(const struct team *team, int root, struct failure *failure)
{
    if (team->rank == root && !failure->agreed)
        failure->rank = log_rank();
    failure->agreed = true;
    if (!team_broadcast(team, root, failure, sizeof *failure, NULL))
        failure_record(failure, "another rank has failed, and MPI could not tell why");
}

bool team_agree_on_many(const struct team *team, uint64_t *votes, size_t count, struct failure *failure)
{
    /* MPICH 4.0 takes the maximum of unsigned values as if they were signed, so they travel as signed. */
    const uint64_t sign = (uint64_t)1 << 63;

    votes[0] = failure->failed ? (uint64_t)(team->size - team->rank) : 0;
    for (size_t i = 1; i < count; i++)
        votes[i] ^= sign;
    const bool reduced = team->size == 1 || real_mpi_check(mpi.Allreduce(MPI_IN_PLACE, votes, (int)count,
                                                                         mpi.int64, mpi.max, team->comm),
                                                           "agreeing with the other ranks", failure);
    for (size_t i = 1; i < count; i++)
        votes[i] ^= sign;

    if (reduced && votes[0] > 0)
        spread_failure(team, team->size - (int)votes[0], failure);
    return reduced && votes[0] == 0;
}

bool team_agree_on_max(const struct team *team, uint64_t *values, size_t count, struct failure *failure)
{
    uint64_t votes[1 + TEAM_MAX_VALUES];
    struct failure unwanted = {0};

    for (size_t i = 0; i < count; i++)
        votes[1 + i] = values[i];
    const bool agreed = team_agree_on_many(team, votes, 1 + count, failure ? failure : &unwanted);
    for (size_t i = 0; i < count; i++)
        values[i] = votes[1 + i];
    return agreed;
}

bool team_agree_on_same(const struct team *team, uint64_t value, const char *cause, struct failure *failure)
{
    uint64_t both_ways[] = {value, ~value};

    if (!team_agree_on_max(team, both_ways, 2, failure))
        return false;
    if (both_ways[0] == ~both_ways[1])
        return true;
    failure_record(failure, "%s", cause);
    return team_agree(team, failure);
}

bool team_sum(const struct team *team, uint64_t *values, size_t count, struct failure *failure)
{
    return team->size == 1 ||
           real_mpi_check(mpi.Allreduce(MPI_IN_PLACE, values, (int)count, mpi.int64, mpi.sum, team->comm),
                          "summing over the ranks", failure);
}

bool team_broadcast(const struct team *team, int root, void *data, size_t bytes, struct failure *failure)
{
    return team->size == 1 ||
           real_mpi_check(mpi.Bcast(data, (int)bytes, mpi.byte, root, team->comm), "broadcasting", failure);
}

bool team_wait(const struct team *team, struct failure *failure)
{
    return team->size == 1 || real_mpi_check(mpi.Barrier(team->comm), "waiting for the other ranks", failure);
}
