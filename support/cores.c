#include "support/cores.h"

#include "support/numbers.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* Beyond this a rank's own exchange and writing, which one thread does, are the bottleneck. */
enum { MOST_THREADS = 16 };

/* The job's ranks on this node, including those outside the team, whose cores we cannot ask about. */
static uint64_t job_ranks_on_node(const struct team *team, int team_ranks_on_node)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PMI_LOCAL_SIZE"};
    int world_size = 1;

    mpi.Comm_size(mpi.comm_world, &world_size);
    for (size_t i = 0; team->size < world_size && i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i]);
        if (value)
            return larger(strtoul(value, NULL, 10), (uint64_t)team_ranks_on_node);
    }
    return larger((uint64_t)world_size, (uint64_t)team->size) - (uint64_t)(team->size - team_ranks_on_node);
}

/* A container may allow every core, yet grant the time of only a few. */
static uint64_t cores_granted(void)
{
    char line[64] = "";
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file)
        return UINT64_MAX;
    char *rest = fgets(line, sizeof line, file);
    fclose(file);

    uint64_t quota = rest ? strtoull(line, &rest, 10) : 0;
    uint64_t period = quota ? strtoull(rest, NULL, 10) : 0;
    return period ? quota / period : UINT64_MAX;
}

unsigned cores_available(const struct team *team)
{
    uint64_t sharers[CPU_SETSIZE];
    cpu_set_t allowed;
    struct team node = {0};

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        CPU_ZERO(&allowed);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sharers[core] = CPU_ISSET(core, &allowed) != 0;
    if (mpi.Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, 0, mpi.info_null, &node.comm) != MPI_SUCCESS)
        return 1;
    mpi.Comm_size(node.comm, &node.size);
    team_sum(&node, sharers, CPU_SETSIZE);
    team_disband(&node);

    /* Each core is divided among the ranks that may run on it. A rank outside the team may run anywhere. */
    const uint64_t ranks = job_ranks_on_node(team, node.size);
    double share = 1e-6; /* against rounding down a sum of thirds */
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &allowed))
            share += 1.0 / (double)(sharers[core] + ranks - (uint64_t)node.size);
    return (unsigned)larger(1, smaller(smaller((uint64_t)share, cores_granted() / ranks), MOST_THREADS));
}
