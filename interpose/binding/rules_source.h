/* H5SLUICE_RULES: a file's rank 0 reads the rules, once in its life, and shares those that concern the file.
 */
#ifndef INTERPOSE_BINDING_RULES_SOURCE_H
#define INTERPOSE_BINDING_RULES_SOURCE_H

#include "aggregation/engine/ruling.h"
#include "support/mpi/team.h"

/*
 * Collective, with rank 0's settings and the engine's lock. Gives the rules on every rank, for
 * ruling_free_all(), or NULL on all. Sets what the settings say of the rules, and `disable` if no dataset of
 * the file is left to us.
 */
struct file_rules *rules_source_share(struct settings *settings, const struct team *team,
                                      const char *file_name);

#endif
