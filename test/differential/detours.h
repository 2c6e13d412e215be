/* The steps that reach a serial file where h5sluice cannot follow. See bypass.h for another way. */
#ifndef DIFFERENTIAL_DETOURS_H
#define DIFFERENTIAL_DETOURS_H

#include "sequence.h"

/* Reads and writes a dataset through a virtual dataset or an external link, and through its own handle. */
void step_use_alias(struct sequence *sequence);

/* A child writes a file of its own, and may read a dataset of its parent's. */
void step_fork(struct sequence *sequence);

#endif
