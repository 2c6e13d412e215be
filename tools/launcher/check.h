/* "h5sluice --check": whether a program is supported, and the cure if it is not. */
#ifndef TOOLS_LAUNCHER_CHECK_H
#define TOOLS_LAUNCHER_CHECK_H

/* Prints the findings for the program that `name` stands for, and gives the exit status. */
int check_program(const char *name);

/* The MPI whose ABI this build was compiled for. */
const char *check_supported_mpi(void);

#endif
