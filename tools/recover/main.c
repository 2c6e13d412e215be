/* h5sluice-recover FILE. The work is the library's, which this preloads into itself. */
#include "support/text.h"
#include "tools/launcher/preload.h"

#include <dlfcn.h>
#include <errno.h>
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum { NOTHING_LEFT, SOMETHING_LEFT, BAD_CALL };

#define USAGE "Usage: h5sluice-recover FILE\n"

static bool started;

/* MPI takes a while to start, and most files need nothing. */
static bool start(void)
{
    if (!started)
        started = MPI_Init(NULL, NULL) == MPI_SUCCESS;
    return started && H5open() >= 0;
}

static int recover(const char *name, char **argv)
{
    bool (*function)(const char *name, bool (*start)(void));
    void *symbol = dlsym(RTLD_DEFAULT, "h5sluice_recover");
    struct failure failure = {0};
    char library[PATH_MAX];

    if (!symbol) {
        if (preload_find(library, &failure))
            preload_restart(library, argv, &failure);
        fprintf(stderr, "h5sluice-recover: %s\n", failure.cause);
        return SOMETHING_LEFT;
    }
    memcpy(&function, &symbol, sizeof function);
    const bool complete = function(name, start);
    if (started)
        MPI_Finalize();
    return complete ? NOTHING_LEFT : SOMETHING_LEFT;
}

int main(int argc, char **argv)
{
    const bool escaped = argc > 1 && strcmp(argv[1], "--") == 0;
    const char *name = argv[argc - 1];
    struct stat status;

    if (argc == 2 && (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0)) {
        puts(USAGE
             "Applies the writes that a killed or failed job left in FILE.h5sluice/. Run it without mpirun.\n"
             "Exit status: 0 if nothing is left to apply, 1 if something is, 2 for a bad call.");
        return NOTHING_LEFT;
    }
    if (argc == 2 && strcmp(name, "--version") == 0) {
        puts("h5sluice-recover " PACKAGE_VERSION);
        return NOTHING_LEFT;
    }
    if (argc != 2 + escaped || (!escaped && *name == '-')) {
        fputs(USAGE, stderr);
        return BAD_CALL;
    }
    const bool found = stat(name, &status) == 0;
    if (found && S_ISREG(status.st_mode))
        return recover(name, argv);
    fprintf(stderr, "h5sluice-recover: %s: %s\n", text_word(name).text,
            found ? "not a file; name the HDF5 file, and not its journals" : strerror(errno));
    return BAD_CALL;
}
