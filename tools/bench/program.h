/* The calls that are timed: what any parallel program does to write its file, through HDF5 or netCDF-C. */
#ifndef TOOLS_BENCH_PROGRAM_H
#define TOOLS_BENCH_PROGRAM_H

#include "tools/bench/options.h"

struct workload {
    const struct options *options;
    const struct pattern *pattern;
    struct grid grid;
    struct writes writes;
};

/* A file that is being written, through either interface. */
struct output {
    const struct workload *workload;
    enum writer writer;
    int64_t file;
    int64_t *variables;
    hid_t transfer;
};

/* All are collective, and end the job if they fail. */
struct interface {
    void (*create)(struct output *output);
    void (*open)(struct output *output);
    void (*write)(struct output *output, const struct write *write);
    void (*close)(struct output *output);
};

extern const struct interface program_hdf5, program_netcdf;

/* Collective. Loads the netCDF-C that the options name, or ends the job if it cannot write this workload. */
void program_load_netcdf(const struct workload *workload);

struct variable_name {
    char text[32];
};

struct variable_name program_variable_name(unsigned variable);

/* Collective. Writes the scratch file. Gives this rank's seconds, less those of the pattern's own work. */
double program_run(const struct workload *workload, enum writer writer);

/* Collective. Reads the pattern's selections from the scratch file, and checks them. Gives this rank's
 * seconds. */
double program_read(const struct workload *workload, bool *correct);

#endif
