/* "h5sluice --check": whether a program can be served, and the cure if it cannot. */
#ifndef TOOLS_LAUNCHER_CHECK_H
#define TOOLS_LAUNCHER_CHECK_H

/* Prints the findings for the program that `name` stands for, and gives the exit status. */
int check_program(const char *name);

/* The MPI whose ABI this build was compiled for. */
const char *check_served_mpi(void);

#endif
