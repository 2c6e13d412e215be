/*
 * Records the collective MPI calls that HDF5 makes, to check that all ranks of a file make the same ones in
 * the same order. A rank that touches metadata alone starts barriers and broadcasts of its own. They need not
 * hang the job: they can pair up with later ones.
 *
 * Link collectives.c into a program. It stands in front of the MPI_ names, so it sees HDF5's calls and the
 * program's, but not h5sluice's messages, which go by the PMPI_ names. Only one thread may call MPI.
 */
#ifndef TEST_HARNESS_PROGRAMS_COLLECTIVES_H
#define TEST_HARNESS_PROGRAMS_COLLECTIVES_H

#include "common.h"

/* Starts an empty record of the calls on communicators and files that have the ranks of `comm`. */
void collectives_watch(MPI_Comm comm);

/* Adds something else that must be the same on all ranks at this point. */
void collectives_note(const char *name, int64_t value);

/* How often the record has this name, such as "MPI_Allgather". */
size_t collectives_count(const char *name);

/*
 * Collective; it waits for all ranks, and empties the record. Gives NULL if this rank's record was the same
 * as rank 0's, or else a description of the first difference.
 */
const char *collectives_compare(void);

#endif
