/* Which HDF5 and which MPI a program loads. The program itself is never run. */
#ifndef TOOLS_LAUNCHER_SURVEY_H
#define TOOLS_LAUNCHER_SURVEY_H

#include "tools/launcher/binary.h"

#include <limits.h>

enum mpi_abi { ABI_OTHER, ABI_OPEN_MPI, ABI_MPICH };

enum { SURVEY_MAX_HDF5 = 4 };

/* Starts zeroed. An empty path or name means that none was found. */
struct survey {
    size_t hdf5_count;
    struct survey_hdf5 {
        char path[PATH_MAX];
        unsigned version[3]; /* zeros if unknown */
        bool parallel;
    } hdf5[SURVEY_MAX_HDF5];
    struct survey_mpi {
        char path[PATH_MAX];
        char name[80]; /* with its version, in its own words */
        enum mpi_abi abi;
    } mpi;
    char missing[NAME_MAX + 1]; /* the first library that the dynamic linker cannot find */
};

/* True, with its version, if HDF5's own code is in `binary`. */
bool survey_holds_hdf5(const struct binary *binary, unsigned version[3]);

/* What the dynamic linker loads for the program at `path`. False if it could not be asked. */
bool survey_program(struct survey *survey, const char *path);

/* What `python` has loaded once it has imported `module`. False if the import fails. */
bool survey_python(struct survey *survey, const char *python, const char *module);

#endif
