/* This process's own settings, read again for each file so that a program can change them. */
#ifndef INTERPOSE_BINDING_ENVIRONMENT_H
#define INTERPOSE_BINDING_ENVIRONMENT_H

#include "support/mpi/team.h"
#include "support/settings/settings.h"

/* Sets up the log, the first time that a file is opened or a filter is asked for. Thread-safe. */
void environment_start(void);

/* H5SLUICE_DISABLE, as this process last read it. */
bool environment_is_disabled(void);

/* Reads the settings as they are now. With `warn`, the first such call reports the bad ones. Thread-safe. */
void environment_read(struct settings *settings, bool warn);

/* Collective. Replaces the settings by rank 0's, but for those that are per rank. */
bool environment_share(struct settings *settings, const struct team *team, struct failure *failure);

/* Than speed, as of the last reading: COMPRESS, rules or a report. */
bool environment_asks_for_more(void);

#endif
