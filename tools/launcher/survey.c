#include "tools/launcher/survey.h"

#include "tools/launcher/program.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The largest MPI_MAX_LIBRARY_VERSION_STRING of any MPI, which is MPICH's. */
enum { MPI_VERSION_BYTES = 8192 };

enum { MAX_HDF5_MAJOR = 9 };

/* Prints each file that the import has mapped. Debian's h5py loads its parallel build only if told to. */
static const char python_listing[] =
    "import os, sys\n"
    "sys.path = [folder for folder in sys.path if folder]\n"
    "os.environ['H5PY_ALWAYS_USE_MPI'] = '1'\n"
    "try:\n"
    "    import mpi4py\n"
    "    mpi4py.rc.initialize = False\n"
    "except ImportError:\n"
    "    pass\n"
    "__import__(sys.argv[1])\n"
    "files = [line.split(None, 5)[-1] for line in open('/proc/self/maps')]\n"
    "sys.stdout.writelines(sorted({file for file in files if '.so' in file}))\n";

/* A program that prints H5_VERS_INFO holds the version too, but only the library holds this warning. */
bool survey_holds_hdf5(const struct binary *binary, unsigned version[3])
{
    char marker[64], text[32];

    if (!binary_text_after(binary, "***HDF5 library version mismatched error***", text, sizeof text))
        return false;

    for (unsigned major = 1; major <= MAX_HDF5_MAJOR; major++) {
        snprintf(marker, sizeof marker, "HDF5 library version: %u.", major);
        if (binary_text_after(binary, marker, text, sizeof text)) {
            char *dot;
            version[0] = major;
            version[1] = (unsigned)strtoul(text, &dot, 10);
            version[2] = *dot ? (unsigned)strtoul(dot + 1, NULL, 10) : 0;
            return true;
        }
    }
    return false;
}

/* MPI_Get_library_version may be called before MPI_Init. The library stays loaded, as MPIs expect. */
static void ask_mpi_name(struct survey_mpi *mpi)
{
    void *library = dlopen(mpi->path, RTLD_LAZY | RTLD_LOCAL);
    void *symbol = library ? dlsym(library, "MPI_Get_library_version") : NULL;
    int (*get_version)(char *, int *);
    char text[MPI_VERSION_BYTES] = "";
    int length;

    memcpy(&get_version, &symbol, sizeof symbol);
    if (!get_version || get_version(text, &length) != 0)
        return;

    size_t used = 0;
    for (const char *at = text; *at && !strchr(",\n", *at) && used + 1 < sizeof mpi->name; at++)
        if (*at > ' ' || (used > 0 && mpi->name[used - 1] != ' '))
            mpi->name[used++] = (char)(*at > ' ' ? *at : ' ');
}

/* By their symbols, as the library tells them: file names differ from site to site. */
static void add_library(struct survey *survey, const char *path)
{
    struct binary library;
    if (!binary_open(&library, path))
        return;

    if (binary_exports(&library, "H5get_libversion") && survey->hdf5_count < SURVEY_MAX_HDF5) {
        struct survey_hdf5 *hdf5 = &survey->hdf5[survey->hdf5_count++];
        snprintf(hdf5->path, sizeof hdf5->path, "%s", path);
        survey_holds_hdf5(&library, hdf5->version);
        hdf5->parallel = binary_exports(&library, "H5Pset_fapl_mpio");
    }
    if (binary_exports(&library, "PMPI_Comm_rank") && !*survey->mpi.path) {
        snprintf(survey->mpi.path, sizeof survey->mpi.path, "%s", path);
        if (binary_exports(&library, "ompi_mpi_comm_world"))
            survey->mpi.abi = ABI_OPEN_MPI;
        else if (binary_exports(&library, "MPIR_Dup_fn"))
            survey->mpi.abi = ABI_MPICH;
        ask_mpi_name(&survey->mpi);
    }
    binary_close(&library);
}

/* "NAME => PATH (ADDRESS)", "NAME => not found" or "PATH (ADDRESS)". */
static void add_ldd_line(struct survey *survey, char *line)
{
    char *name = line + strspn(line, "\t ");
    char *arrow = strstr(name, " => ");
    char *path = arrow ? arrow + strlen(" => ") : name;
    char *address = strrchr(path, '(');

    if (address && address > path) {
        address[-1] = '\0';
        add_library(survey, path);
    } else if (arrow && !*survey->missing) {
        snprintf(survey->missing, sizeof survey->missing, "%.*s", (int)(arrow - name), name);
    }
}

static void add_path_line(struct survey *survey, char *line)
{
    add_library(survey, line);
}

static bool add_output(struct survey *survey, const char *const *command,
                       void (*add_line)(struct survey *, char *))
{
    char *output = program_output(command), *rest;
    if (!output)
        return false;
    for (char *line = strtok_r(output, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
        add_line(survey, line);
    free(output);
    return true;
}

bool survey_program(struct survey *survey, const char *path)
{
    /* $ORIGIN is the folder of the program's file, not of a link to it. */
    char real_path[PATH_MAX];
    return realpath(path, real_path) &&
           add_output(survey, (const char *[]){"ldd", real_path, NULL}, add_ldd_line);
}

bool survey_python(struct survey *survey, const char *python, const char *module)
{
    return add_output(survey, (const char *[]){python, "-c", python_listing, module, NULL}, add_path_line);
}
