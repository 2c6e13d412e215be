/* Finding and starting other programs, as a shell would. */
#ifndef TOOLS_LAUNCHER_PROGRAM_H
#define TOOLS_LAUNCHER_PROGRAM_H

#include <limits.h>

/* Gives 0 and the path of the executable file that `name` stands for, or an errno. */
int program_find(const char *name, char path[PATH_MAX]);

/* Says why `name` cannot be run, given the errno, and gives the exit status for that. */
int program_complain(const char *name, int error);

/* Returns only if it fails, with the exit status. */
int program_exec(char *const *command);

/* Runs `command` and gives its standard output, for free(); or NULL. Its stderr is dropped. */
char *program_output(const char *const *command);

#endif
