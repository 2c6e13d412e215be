/* Measures one pattern with each writer in turn. */
#ifndef TOOLS_BENCH_COMPARISON_H
#define TOOLS_BENCH_COMPARISON_H

#include "tools/bench/results.h"

/* Collective. `comparison` has its pattern and grid. Gives whether every file held the right values. */
bool comparison_measure(struct comparison *comparison, const struct results *results);

void comparison_free(struct comparison *comparison);

#endif
