#include "aggregation/store/mpio/striping.h"

#include "support/numbers.h"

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

/* Each of these gives its stripe, or its block, as the size in which a file is best written. */
void striping_examine(const char *path, uint64_t *facts)
{
    struct statfs volume;
    struct stat status;

    if (statfs(path, &volume) != 0)
        return;
    for (size_t i = 1; i < COUNT_OF(file_systems); i++)
        if ((uint32_t)volume.f_type == file_systems[i].magic && stat(path, &status) == 0) {
            facts[STRIPING_FILE_SYSTEM] = i;
            facts[STRIPING_STRIPE_BYTES] = (uint64_t)status.st_blksize;
        }
}

struct striping striping_learn(const struct team *team, const uint64_t *facts)
{
    uint64_t nodes = 1;
    struct team node;

    if (!facts[STRIPING_FILE_SYSTEM])
        return (struct striping){0};
    if (team_form_node(&node, team, NULL)) {
        nodes = node.rank == 0;
        team_disband(&node);
    }
    team_sum(team, &nodes, 1, NULL);
    return (struct striping){file_systems[facts[STRIPING_FILE_SYSTEM]].name, facts[STRIPING_STRIPE_BYTES],
                             nodes};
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
