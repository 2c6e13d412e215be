#include "aggregation/store/mpio/striping.h"

#include "support/numbers.h"
#include "support/path.h"

#include <sys/stat.h>
#include <sys/statfs.h>

/*
 * The shortest extent that is sure to hold a whole stripe. From there on, moving all the data to other nodes
 * spares too few shared stripes; docs/internals/scale.md has the counts.
 */
enum { LEAST_INDEPENDENT_STRIPES = 2 };

static const struct {
    const char *name;
    uint32_t magic;
} file_systems[] = {
    {NULL, 0},
    {"lustre", 0x0bd00bd0},
    {"gpfs", 0x47504653},
    {"beegfs", 0x19830326},
    {"panfs", 0xaad7aaea},
    {"ceph", 0x00c36400},
};

enum { FILE_SYSTEM, STRIPE_BYTES, FACTS };

/* Each of these gives its stripe, or its block, as the size in which a file is best written. */
static void examine(const char *file_name, uint64_t *facts)
{
    char path[PATH_MAX];
    struct statfs volume;
    struct stat status;

    if (!path_resolve(file_name, path) || statfs(path, &volume) != 0)
        return;
    for (size_t i = 1; i < COUNT_OF(file_systems); i++)
        if ((uint32_t)volume.f_type == file_systems[i].magic && stat(path, &status) == 0) {
            facts[FILE_SYSTEM] = i;
            facts[STRIPE_BYTES] = (uint64_t)status.st_blksize;
        }
}

struct striping striping_learn(const struct team *team, const char *file_name)
{
    struct failure failure = {0};
    uint64_t facts[FACTS] = {0};
    struct team node;

    if (team->rank == 0)
        examine(file_name, facts);
    if (!team_agree_on_max(team, facts, FACTS, &failure) || !facts[FILE_SYSTEM])
        return (struct striping){0};

    uint64_t nodes = 1;
    if (team_form_node(&node, team, &failure)) {
        nodes = node.rank == 0;
        team_disband(&node);
    }
    team_sum(team, &nodes, 1, &failure);
    return (struct striping){file_systems[facts[FILE_SYSTEM]].name, facts[STRIPE_BYTES], nodes};
}

bool striping_matters(const struct striping *striping)
{
    return striping->nodes > 1;
}

bool striping_favours_linking(const struct striping *striping, uint64_t mean_extent_bytes, const char **why)
{
    const bool is_short = mean_extent_bytes < LEAST_INDEPENDENT_STRIPES * striping->stripe_bytes;

    *why = !striping->file_system        ? "no-stripes"
           : !striping_matters(striping) ? "one-node"
           : is_short                    ? "short-extents"
                                         : "long-extents";
    return striping_matters(striping) && is_short;
}
