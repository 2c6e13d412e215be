/* The launcher reads the rules before the job does, so that a mistake in them stops it from starting. */
#ifndef TOOLS_LAUNCHER_RULES_CHECK_H
#define TOOLS_LAUNCHER_RULES_CHECK_H

#include "support/failure.h"

/* True if there are none, or they are good. Makes H5SLUICE_RULES absolute, and prints the rules if asked. */
bool rules_check(bool prints, struct failure *failure);

#endif
