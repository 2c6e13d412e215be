/* What THREADS=auto means: the cores that this rank may use and that no other rank on its node needs. */
#ifndef SUPPORT_CORES_H
#define SUPPORT_CORES_H

#include "support/team.h"

/* Collective. At least 1. */
unsigned cores_available(const struct team *team);

#endif
