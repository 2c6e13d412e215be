/* The launcher's command line. Each row of the settings table is an option. */
#ifndef TOOLS_LAUNCHER_OPTIONS_H
#define TOOLS_LAUNCHER_OPTIONS_H

#include "support/failure.h"

#include <stdint.h>

enum action { ACTION_RUN, ACTION_CHECK, ACTION_SHOW_SETTINGS, ACTION_VERSION, ACTION_HELP };

struct options {
    enum action action;
    uint64_t given; /* a bit for each row of settings_table that had an option */
    char **command; /* the program and its arguments; not empty if the action needs one */
};

/* Reads `words`, which end in NULL, and puts each setting's option into this process's environment. */
bool options_parse(struct options *options, char **words, struct failure *failure);

void options_print_help(void);

/* Each setting's value, and where it came from. What the library would warn about goes to stderr. */
void options_print_settings(const struct options *options);

#endif
