#include "support/mpi/cores.h"

#include "support/loader.h"
#include "support/mpi/cpu_quotas.h"
#include "support/numbers.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* Beyond this a rank's own exchange and writing, which one thread does, are the bottleneck. */
enum { MOST_THREADS = 16 };

/* A prime, so that cgroups whose inodes are evenly spaced do not collide. */
enum { CGROUP_COUNTERS = 509 };

static bool find_function(const char *name, void *function)
{
    void *symbol = loader_find_anywhere(name);

    memcpy(function, &symbol, sizeof symbol);
    return symbol;
}

/* Asking starts some OpenMP runtimes, so it is done only if the job has told them to bind. */
static void add_openmp_places(cpu_set_t *allowed)
{
    int (*count_places)(void);
    int (*count_cores)(int place);
    void (*list_cores)(int place, int *cores);
    int cores[CPU_SETSIZE];

    if (!(getenv("OMP_PROC_BIND") || getenv("OMP_PLACES") || getenv("GOMP_CPU_AFFINITY") ||
          getenv("KMP_AFFINITY")) ||
        !find_function("omp_get_num_places", &count_places) ||
        !find_function("omp_get_place_num_procs", &count_cores) ||
        !find_function("omp_get_place_proc_ids", &list_cores))
        return;
    for (int place = count_places(); place-- > 0;) {
        const int count = count_cores(place);
        if (count > CPU_SETSIZE)
            continue;
        list_cores(place, cores);
        for (int i = 0; i < count; i++)
            CPU_SET((size_t)cores[i], allowed);
    }
}

void cores_allowed(cpu_set_t *allowed)
{
    if (sched_getaffinity(0, sizeof *allowed, allowed) != 0)
        CPU_ZERO(allowed);
    add_openmp_places(allowed);
}

static uint64_t number_in(const char *variable)
{
    const char *value = getenv(variable);
    return value ? strtoull(value, NULL, 10) : 0;
}

/* Slurm lists the tasks of each node as in "4(x3),2". 0 if it does not. */
static uint64_t slurm_ranks_on_node(void)
{
    char *list = getenv("SLURM_STEP_TASKS_PER_NODE");
    uint64_t node = number_in("SLURM_NODEID");

    while (list && *list) {
        const uint64_t tasks = strtoull(list, &list, 10);
        const uint64_t nodes = strncmp(list, "(x", 2) == 0 ? strtoull(list + 2, &list, 10) : 1;
        if (node < nodes)
            return tasks;
        node -= nodes;
        list = strchr(list, ',');
        list += list != NULL;
    }
    return 0;
}

/* What the launcher says of this node. Both are 0 where it says nothing. */
struct allotment {
    uint64_t ranks; /* of the job, including those outside the team, whose cores we cannot ask about */
    uint64_t cores_per_rank; /* that no other rank has */
};

/* Under mpirun in a Slurm job, Slurm's variables describe mpirun's own daemons and not the ranks. */
static struct allotment read_allotment(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS",
                                            "PMI_LOCAL_SIZE"};

    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (number_in(variables[i]) > 0)
            return (struct allotment){number_in(variables[i]), 0};
    const uint64_t ranks = slurm_ranks_on_node();
    return (struct allotment){ranks, ranks > 0 ? number_in("SLURM_CPUS_PER_TASK") : 0};
}

/* A container or a batch system may allow every core, yet grant the time of only a few. */
static struct cpu_quotas quotas;

static void read_quotas(void)
{
    quotas = cpu_quotas_read();
}

/* Ranks count themselves by cgroup. Two cgroups that collide only get fewer threads. */
static size_t counter_of(const struct cpu_quota *quota)
{
    return CPU_SETSIZE + quota->cgroup % CGROUP_COUNTERS;
}

/* `outsiders` are taken to share any quota that all the `members` on this node share. */
static uint64_t cores_granted(const uint64_t *sharers, uint64_t members, uint64_t outsiders)
{
    uint64_t cores = UINT64_MAX;

    for (const struct cpu_quota *quota = quotas.items; quota < quotas.items + quotas.count; quota++) {
        const uint64_t ranks = sharers[counter_of(quota)];
        cores = smaller(cores,
                        (uint64_t)(quota->cores / (double)(ranks < members ? ranks : members + outsiders)));
    }
    return cores;
}

/* Each core is divided among the team's ranks that may run on it, and `outsiders` that may run anywhere. */
static uint64_t share_of(const cpu_set_t *allowed, const uint64_t *sharers, uint64_t outsiders)
{
    double share = 1e-6; /* against rounding down a sum of thirds */

    for (size_t core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, allowed))
            share += 1.0 / (double)(sharers[core] + outsiders);
    return (uint64_t)share;
}

unsigned cores_available(const struct team *team)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct failure failure = {0};
    uint64_t sharers[CPU_SETSIZE + CGROUP_COUNTERS] = {0}; /* of each core, and then of each quota */
    cpu_set_t allowed;
    struct team node;
    int world_size = team->size;

    cores_allowed(&allowed);
    for (size_t core = 0; core < CPU_SETSIZE; core++)
        sharers[core] = CPU_ISSET(core, &allowed) != 0;
    pthread_once(&once, read_quotas);
    for (size_t i = 0; i < quotas.count; i++)
        sharers[counter_of(&quotas.items[i])] = 1;
    if (!team_form_node(&node, team, &failure))
        return 1;
    const bool summed = team_sum(&node, sharers, COUNT_OF(sharers), &failure);
    team_disband(&node);
    if (!summed)
        return 1;

    const struct allotment allotment = read_allotment();
    if (team->comm)
        mpi.Comm_size(mpi.comm_world, &world_size);
    else
        world_size = (int)smaller(allotment.ranks, INT_MAX);
    const uint64_t members = (uint64_t)node.size;
    uint64_t outsiders = world_size > team->size ? (uint64_t)(world_size - team->size) : 0;
    if (allotment.ranks > 0)
        outsiders = smaller(outsiders, larger(allotment.ranks, members) - members);

    const uint64_t share = larger(share_of(&allowed, sharers, outsiders),
                                  smaller(share_of(&allowed, sharers, 0), allotment.cores_per_rank));
    return (unsigned)larger(
        1, smaller(smaller(share, cores_granted(sharers, members, outsiders)), MOST_THREADS));
}
