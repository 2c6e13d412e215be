/* Finds the library that belongs to this launcher, and has the dynamic linker load it. */
#ifndef TOOLS_LAUNCHER_PRELOAD_H
#define TOOLS_LAUNCHER_PRELOAD_H

#include "support/failure.h"

#include <limits.h>

/* Looks from where this program's file is, so a build tree and a moved installation both work. */
bool preload_find(char library[PATH_MAX], struct failure *failure);

/* Puts `library` first in LD_PRELOAD. Other libraries stay in their order; another copy of ours goes. */
bool preload_add(const char *library, struct failure *failure);

#endif
