/* Which rank filters and stores each chunk. The same claims give the same owners on every rank. */
#ifndef AGGREGATION_PLAN_OWNERS_H
#define AGGREGATION_PLAN_OWNERS_H

#include "aggregation/plan/claims.h"
#include "support/failure.h"
#include "support/settings/settings.h"

/*
 * Gives claim i to rank owners[i]. A prefiltered chunk is no work, and stays with its writer.
 * Under OWNER_BALANCED the ranks' numbers of other chunks differ by at most one.
 */
bool owners_assign(const struct claims *claims, int ranks, enum owner_policy policy, int *owners,
                   struct failure *failure);

/* A word for the log: why `owner` has the chunk. */
const char *owners_reason(const struct claim *claim, int owner);

#endif
