/* The launcher: runs a program with libh5sluice.so preloaded and its options as H5SLUICE_ variables. */
#include "tools/launcher/check.h"
#include "tools/launcher/complain.h"
#include "tools/launcher/options.h"
#include "tools/launcher/preload.h"
#include "tools/launcher/program.h"
#include "tools/launcher/rules_check.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

static int run(char **command)
{
    struct failure failure = {0};
    char library[PATH_MAX];

    if (!rules_check(false, &failure))
        return complain(STATUS_BAD_OPTION, "%s", failure.cause);
    if (!preload_find(library, &failure) || !preload_add(library, &failure))
        return complain(STATUS_LAUNCHER_FAILED, "%s", failure.cause);
    return program_exec(command);
}

static int act(const struct options *options)
{
    struct failure failure = {0};

    switch (options->action) {
    case ACTION_HELP:
        options_print_help();
        return 0;
    case ACTION_VERSION:
        printf("%s (for %s)\n", PACKAGE_STRING, check_supported_mpi());
        return 0;
    case ACTION_SHOW_SETTINGS:
        options_print_settings(options);
        return rules_check(true, &failure) ? 0 : complain(STATUS_BAD_OPTION, "%s", failure.cause);
    case ACTION_CHECK:
        return check_program(options->command[0]);
    default:
        return run(options->command);
    }
}

int main(int argc, char **argv)
{
    struct failure failure = {0};
    struct options options;

    if (!options_parse(&options, argv + (argc > 0), &failure))
        return complain(STATUS_BAD_OPTION, "%s\nTry 'h5sluice --help'.", failure.cause);

    int status = act(&options);
    if (fflush(stdout) != 0 || ferror(stdout))
        return complain(STATUS_LAUNCHER_FAILED, "cannot write the output: %s", strerror(errno));
    return status;
}
