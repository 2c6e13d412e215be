/*
 * How the processes of a job that report on different files come to print one table. Each leaves its figures
 * in a temporary file of the node, and the last to end takes them all. MPI could not do this safely: other
 * ranks may lack the library, and a file may close after MPI_Finalize. Nobody waits.
 */
#ifndef INTERPOSE_REPORT_REPORT_RELAY_H
#define INTERPOSE_REPORT_REPORT_RELAY_H

#include <stdbool.h>
#include <stddef.h>

/* A descriptor above 0; or -1 if this process is no part of a launcher's job, or cannot use the file. */
int report_relay_join(void);

bool report_relay_hand_on(int relay, const void *records, size_t bytes);

/* Closes the descriptor. Gives the last process all the recordss, for free(), and the others NULL. */
char *report_relay_leave(int relay, size_t *bytes);

#endif
