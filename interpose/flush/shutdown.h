/*
 * What happens to the files that a program leaves open: the last commits at H5close(), MPI_Finalize() or the
 * exit, and the reports of serial files. And at a fork, the threads.
 */
#ifndef INTERPOSE_FLUSH_SHUTDOWN_H
#define INTERPOSE_FLUSH_SHUTDOWN_H

#include "interpose/registry/call.h"

/* Sets the hooks, in the call that has opened a file. */
void shutdown_watch(struct call *call);

/* Collective over each file with a journal, in order of opening. False if a commit fails. */
bool shutdown_commit(void);

#endif
