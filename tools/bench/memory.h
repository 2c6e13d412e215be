/* The resident memory of this process, as Linux counts it. */
#ifndef TOOLS_BENCH_MEMORY_H
#define TOOLS_BENCH_MEMORY_H

/*
 * Returns to the system what HDF5 and malloc hold unused, so that the next write cannot hide in it, and
 * forgets the peak so far. Gives the resident bytes, or NAN where the peak cannot be reset.
 */
double memory_reset_peak(void);

double memory_peak_bytes(void);

#endif
