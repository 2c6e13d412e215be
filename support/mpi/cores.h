/* What THREADS=auto means: the cores that this rank may use and that no other rank on its node needs. */
#ifndef SUPPORT_MPI_CORES_H
#define SUPPORT_MPI_CORES_H

#include "support/mpi/team.h"

#include <sched.h>

/* The cores that were given to this process. OpenMP may have bound the calling thread to just one of them. */
void cores_allowed(cpu_set_t *allowed);

/* Collective. At least 1. */
unsigned cores_available(const struct team *team);

#endif
