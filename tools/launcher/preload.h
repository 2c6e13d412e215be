/* Finds the library that belongs to this launcher, and has the dynamic linker load it. */
#ifndef TOOLS_LAUNCHER_PRELOAD_H
#define TOOLS_LAUNCHER_PRELOAD_H

#include "support/failure.h"

#include <limits.h>

/* Looks from where this program's file is, so a build tree and a moved installation both work. */
bool preload_find(char library[PATH_MAX], struct failure *failure);

/* Puts `library` first in LD_PRELOAD. Other libraries stay in their order; another copy of ours goes. */
bool preload_add(const char *library, struct failure *failure);

/* Runs this program again, with `library` preloaded. It returns only on failure, also if that has been tried.
 */
void preload_restart(const char *library, char **argv, struct failure *failure);

#endif
