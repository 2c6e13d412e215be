/*
 * Fails one call to the C library or to MPI-IO: one of libh5sluice.so, or HDF5's transfer of a chunk. It is a
 * library that the test program links, which puts it between the preloaded h5sluice and the real functions.
 */
#ifndef TEST_HARNESS_PROGRAMS_FAULTS_H
#define TEST_HARNESS_PROGRAMS_FAULTS_H

#include <stdbool.h>

enum fault {
    FAULT_NONE,
    FAULT_ALLOCATION,
    FAULT_RESERVE,          /* fallocate finds no space */
    FAULT_RESERVE_FROM_NOW, /* nor at any later call, until it is disarmed */
    FAULT_JOURNAL_WRITE,    /* a write to a file descriptor finds no space */
    FAULT_WRITE_ERROR,
    FAULT_WRITE_SHORT, /* MPI-IO succeeds, with a count of 0 */
    FAULT_READ_ERROR,
    FAULT_READ_SHORT,
    FAULT_CHUNK_WRITE, /* HDF5's default driver finds no space for a gzip chunk */
    FAULT_CHUNK_READ,
};

/* Lets `spared` calls of this kind pass on this rank, and fails the next. */
void faults_arm(enum fault fault, unsigned spared);

/* Tells whether a call was failed. */
bool faults_disarm(void);

#endif
