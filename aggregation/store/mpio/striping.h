/*
 * What LINK_THRESHOLD=auto goes by. A parallel file system locks a file stripe by stripe and node by node, so
 * short writes from many nodes queue for one another. Collective buffering gives each stripe to one node.
 */
#ifndef AGGREGATION_STORE_MPIO_STRIPING_H
#define AGGREGATION_STORE_MPIO_STRIPING_H

#include "support/mpi/team.h"

/* The same on every rank. Zeroed, it stands for a file system without stripes. */
struct striping {
    const char *file_system;
    uint64_t stripe_bytes;
    uint64_t nodes;
};

enum { STRIPING_FILE_SYSTEM, STRIPING_STRIPE_BYTES, STRIPING_FACTS };

/* On one rank. Leaves `facts` zeroed unless the file system has stripes. */
void striping_examine(const char *path, uint64_t *facts);

/* Collective, once every rank has those facts. It sends no message unless there are stripes. */
struct striping striping_learn(const struct team *team, const uint64_t *facts);

/* False if no write could be better off with collective buffering. */
bool striping_matters(const struct striping *striping);

/* Whether extents of that mean size should be written collectively. Sets the log's word for why. */
bool striping_favours_linking(const struct striping *striping, uint64_t mean_extent_bytes, const char **why);

#endif
