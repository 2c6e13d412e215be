/* Settles the dataset's shape and chunks from the options, the pattern's defaults and the source. */
#ifndef TOOLS_BENCH_SIZING_H
#define TOOLS_BENCH_SIZING_H

#include "tools/bench/options.h"

/* Collective. Ends the job if the options do not fit together. */
struct grid sizing_choose(const struct options *options, const struct pattern *pattern,
                          const struct source *source);

#endif
