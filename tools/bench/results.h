/* What a run measured, and the three forms in which it is given. */
#ifndef TOOLS_BENCH_RESULTS_H
#define TOOLS_BENCH_RESULTS_H

#include "tools/bench/calls.h"
#include "tools/bench/options.h"

#include <stdio.h>

#define MB 1e6

/* One writer's figures. A time is that of the slowest rank, and memory that of the largest. */
struct measurement {
    bool taken;
    bool correct;
    double *rank_seconds; /* iteration by rank; only rank 0 has it */
    double max_rate;      /* raw bytes a second, over the iterations */
    double min_rate;
    double average_rate;
    double file_bytes;
    double peak_bytes; /* NAN if the system does not tell */
    double growth_bytes;
    double read_seconds; /* the least of the iterations */
};

struct comparison {
    const struct pattern *pattern;
    struct grid grid;
    size_t writes; /* calls on each rank */
    bool deferred;
    struct measurement by[WRITERS];
};

struct results {
    const struct options *options;
    const char *library; /* NULL if it is not loaded */
    char hdf5_version[32];
    char mpi_version[128];
    char input[264];    /* for people */
    char settings[512]; /* the user's H5SLUICE_ variables */
    bool hdf5_has_codec;
    size_t comparison_count;
    struct comparison comparisons[PATTERNS];
    struct call_cost calls[CALLS];
};

/* Fills in all but the figures. Call it before the benchmark changes its environment. */
void results_describe(struct results *results, const struct options *options);

/* Average throughput over that of HDF5 alone; NAN unless both were measured. */
double results_speedup(const struct comparison *comparison, enum writer writer);

/* The table comes in parts, so that each is seen as soon as it is measured. */
void table_print_heading(const struct results *results);
void table_print_comparison(const struct results *results, const struct comparison *comparison);
void table_print_calls(const struct results *results);

void json_write(const struct results *results, FILE *out);
void chart_write(const struct results *results, FILE *out);

#endif
