/* How the launcher fails: a line on stderr and an exit status. */
#ifndef TOOLS_LAUNCHER_COMPLAIN_H
#define TOOLS_LAUNCHER_COMPLAIN_H

/* From 125 on, they mean what they do for env(1) and the shells. */
enum exit_status {
    STATUS_NOT_SUPPORTED = 1,
    STATUS_BAD_OPTION = 2,
    STATUS_CANNOT_TELL = 3,
    STATUS_LAUNCHER_FAILED = 125,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
};

/* Prints the message in one write, since every rank may do the same, and gives `status`. */
int complain(enum exit_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
