/* One write of the file, and the read that checks it. Every function is collective. */
#ifndef TOOLS_BENCH_TRIAL_H
#define TOOLS_BENCH_TRIAL_H

#include "tools/bench/program.h"

/* One rank's share of a trial. */
struct trial {
    double write_seconds; /* from create to close, less the pattern's own work */
    double peak_bytes;
    double growth_bytes; /* the peak, less what was resident before the write */
    double read_seconds;
    bool correct;
};

/* Writes the scratch file, then reads it with HDF5's serial driver, which h5sluice leaves alone. */
struct trial trial_run(const struct workload *workload, enum writer writer);

/*
 * Creates the dataset and writes one element, untimed, which also loads what MPI-IO and the codecs load on
 * first use. Ends the job unless h5sluice's report shows that it routed the write for h5sluice and for no
 * other writer, and unless HDF5 called the rival whose turn it was. Routing is decided for a dataset, so the
 * answer holds for the timed writes.
 */
void trial_rehearse(const struct workload *workload, enum writer writer);

#endif
