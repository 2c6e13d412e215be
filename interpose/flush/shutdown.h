/* Commits for the files that a program leaves open at H5close(), at MPI_Finalize() or at exit. */
#ifndef INTERPOSE_FLUSH_SHUTDOWN_H
#define INTERPOSE_FLUSH_SHUTDOWN_H

#include <stdbool.h>

/* Arranges for shutdown_commit() to run ahead of HDF5's own shutdown. Call it as each file opens while any
 * has a journal. */
void shutdown_watch(void);

/* Collective over each file with a journal, in order of opening. False if a commit fails. */
bool shutdown_commit(void);

#endif
