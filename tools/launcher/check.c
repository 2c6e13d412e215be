#include "tools/launcher/check.h"

#include "support/numbers.h"
#include "support/settings/settings.h"
#include "support/text.h"
#include "tools/launcher/complain.h"
#include "tools/launcher/preload.h"
#include "tools/launcher/program.h"
#include "tools/launcher/survey.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#if defined WITHOUT_MPI
#define SUPPORTED_ABI ABI_OTHER
#define SUPPORTED_MPI "no MPI"
#define OTHER_MPI "Open MPI or of MPICH"
#define OTHER_OPTION "that MPI"
#elif defined OPEN_MPI
#define SUPPORTED_ABI ABI_OPEN_MPI
#define SUPPORTED_MPI "Open MPI"
#define OTHER_MPI "MPICH"
#define OTHER_OPTION "--with-mpi=mpich"
#else
#define SUPPORTED_ABI ABI_MPICH
#define SUPPORTED_MPI "MPICH"
#define OTHER_MPI "Open MPI"
#define OTHER_OPTION "--with-mpi=openmpi"
#endif

#define LABEL "%-9s"
#define WATCH_A_RUN "run it with h5sluice --debug route: each write that reaches h5sluice prints a line"

struct verdict {
    int status;
    const char *cause, *cure;
};

static const struct verdict supported = {0, NULL, NULL};
static const struct verdict static_program = {
    STATUS_NOT_SUPPORTED, "the program is statically linked, so nothing can be preloaded",
    "link it dynamically: drop -static, and use h5pcc -shlib (on Cray, CRAYPE_LINK_TYPE=dynamic)"};
static const struct verdict static_hdf5 = {
    STATUS_NOT_SUPPORTED, "HDF5 is statically linked into the program, so its calls cannot be intercepted",
    "link it to the shared libhdf5: use h5pcc -shlib, or with CMake, HDF5_USE_STATIC_LIBRARIES=OFF"};
static const struct verdict privileged = {
    STATUS_NOT_SUPPORTED, "the program is set-user-ID or set-group-ID, so LD_PRELOAD is ignored",
    "run a copy of it without that mode"};
static const struct verdict missing_library = {
    STATUS_NOT_SUPPORTED, "a library that the program needs is not found, so it cannot start",
    "load the modules that it was built with, or set LD_LIBRARY_PATH"};
static const struct verdict serial_hdf5 = {STATUS_NOT_SUPPORTED, "its HDF5 is serial", NULL};
static const struct verdict serial_program = {STATUS_NOT_SUPPORTED, "it opens its files without MPI-IO",
                                              NULL};
static const struct verdict old_hdf5 = {STATUS_NOT_SUPPORTED, "this HDF5 is older than 1.10.7",
                                        "build the program against HDF5 1.10.7 or later"};
static const struct verdict other_mpi = {STATUS_NOT_SUPPORTED,
                                         "the program's MPI has the ABI of " OTHER_MPI
                                         ", and this h5sluice is built for " SUPPORTED_MPI,
                                         "use an h5sluice that was configured with " OTHER_OPTION};
static const struct verdict unknown_mpi = {
    STATUS_NOT_SUPPORTED, "the program loads no shared MPI with the ABI of Open MPI or of MPICH",
    "link the program and HDF5 to the shared library of one of those, or of Cray's or Intel's MPI"};
static const struct verdict no_hdf5 = {
    STATUS_CANNOT_TELL,
    "the program loads no HDF5 as it starts, but may load one later or start a program that does",
    WATCH_A_RUN};
static const struct verdict no_module = {STATUS_CANNOT_TELL,
                                         "this Python can import neither h5py nor netCDF4",
                                         "check it in the environment of the job, or " WATCH_A_RUN};
static const struct verdict script = {
    STATUS_CANNOT_TELL, "this is a script, and the preload passes on to the programs that it starts",
    "check the program that the script starts"};
static const struct verdict unreadable = {
    STATUS_CANNOT_TELL,
    "the file cannot be read as a program for this machine, or ldd cannot list its libraries", WATCH_A_RUN};

const char *check_supported_mpi(void)
{
    return SUPPORTED_MPI;
}

static bool takes_serial_files(void)
{
    struct settings settings;

    settings_read(&settings, environ, NULL, NULL);
    return settings.serial;
}

/* What to type after the launcher's options. */
static const char *interpreter = "", *typed_name;

static void print_serial_command(void)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-./";
    const bool needs_no_quotes = typed_name[strspn(typed_name, plain)] == '\0';

    printf(LABEL "h5sluice --serial -- %s%s ...\n", "cure:", interpreter,
           needs_no_quotes ? typed_name : "PROGRAM");
}

static int conclude(const struct verdict *verdict)
{
    const bool sure = verdict->status != STATUS_CANNOT_TELL;
    const bool is_serial = verdict == &serial_hdf5 || verdict == &serial_program;

    if (verdict == &supported && !takes_serial_files())
        printf(LABEL "files that it opens without MPI-IO need --serial\n", "note:");
    if (verdict == &supported || (is_serial && takes_serial_files())) {
        printf(LABEL "supported\n", "result:");
        return supported.status;
    }
    printf(LABEL "%s: %s\n", "result:",
           is_serial ? "supported with --serial"
           : sure    ? "not supported"
                     : "cannot tell",
           verdict->cause);
    if (is_serial)
        print_serial_command();
    else
        printf(LABEL "%s\n", sure ? "cure:" : "next:", verdict->cure);
    return verdict->status;
}

static void print_survey(const struct survey *survey)
{
    for (size_t i = 0; i < survey->hdf5_count; i++) {
        const struct survey_hdf5 *hdf5 = &survey->hdf5[i];
        printf(LABEL, "HDF5:");
        if (hdf5->version[0] > 0)
            printf("%u.%u.%u, ", hdf5->version[0], hdf5->version[1], hdf5->version[2]);
        printf("%s, %s\n", hdf5->parallel ? "parallel" : "serial", text_word(hdf5->path).text);
    }
    if (*survey->mpi.path)
        printf(LABEL "%s, %s\n", "MPI:", *survey->mpi.name ? survey->mpi.name : "unknown version",
               text_word(survey->mpi.path).text);
    if (*survey->missing)
        printf(LABEL "%s\n", "missing:", text_word(survey->missing).text);
}

static bool is_too_old(const unsigned version[3])
{
    return version[0] == 1 && (version[1] < 10 || (version[1] == 10 && version[2] < 7));
}

/* A serial HDF5 beside a parallel one does no harm: a filter plugin may bring it. */
static const struct verdict *judge(const struct survey *survey)
{
    const struct survey_hdf5 *parallel = NULL;
    for (size_t i = 0; i < survey->hdf5_count && !parallel; i++)
        if (survey->hdf5[i].parallel)
            parallel = &survey->hdf5[i];

    if (*survey->missing)
        return &missing_library;
    if (!parallel && survey->hdf5_count > 0 && is_too_old(survey->hdf5[0].version))
        return &old_hdf5;
    if (!parallel)
        return survey->hdf5_count > 0 ? &serial_hdf5 : &no_hdf5;
    if (is_too_old(parallel->version))
        return &old_hdf5;
    if (survey->mpi.abi == ABI_OTHER)
        return &unknown_mpi;
    return survey->mpi.abi == SUPPORTED_ABI ? &supported : &other_mpi;
}

/* Which module a script will import is not known, so one that is supported is enough. */
static int check_python(const char *python)
{
    static const char *const modules[] = {"h5py", "netCDF4"};
    int status = STATUS_CANNOT_TELL;
    bool imported = false;

    for (size_t i = 0; i < COUNT_OF(modules); i++) {
        struct survey survey = {0};
        if (!survey_python(&survey, python, modules[i]))
            continue;
        imported = true;
        printf(LABEL "%s, in %s\n", "module:", modules[i], text_word(python).text);
        print_survey(&survey);
        const struct verdict *verdict = judge(&survey);
        int module_status = conclude(verdict);
        status = module_status < status ? module_status : status;
    }
    if (imported)
        printf(LABEL "only the modules above, and not the script; if it writes through another, such as "
                     "petsc4py or meep, " WATCH_A_RUN "\n",
               "judged:");
    return imported ? status : conclude(&no_module);
}

static bool is_python(const char *path)
{
    const char *name = basename(path);
    return strncmp(name, "python", strlen("python")) == 0 &&
           name[strlen("python") + strspn(name + strlen("python"), "0123456789.")] == '\0';
}

/* The interpreter may come after env and its options. */
static int check_script(const struct binary *file)
{
    char line[PATH_MAX], *rest;
    binary_text_after(file, "#!", line, sizeof line);
    for (char *word = strtok_r(line, " \t\r", &rest); word; word = strtok_r(NULL, " \t\r", &rest))
        if (is_python(word))
            return check_python(word);
    return conclude(&script);
}

static bool changes_identity(const char *path)
{
    struct stat file;
    return stat(path, &file) == 0 && (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
                                      ((file.st_mode & S_ISGID) && file.st_gid != getgid()));
}

static bool mentions_any(const struct binary *file, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (memmem(file->bytes, file->byte_count, words[i], strlen(words[i])))
            return true;
    return false;
}

/* As nccopy does: it opens files by itself, and names nothing that leads to MPI-IO. */
static bool opens_only_serially(const struct binary *file)
{
    static const char *const openers[] = {"H5Fcreate", "H5Fopen", "nc_create", "nc_open"};
    static const char *const parallel[] = {"fapl_mpio", "create_par", "open_par",
                                           "MPI_Init",  "mpi_init",   "PetscInit"};

    return mentions_any(file, openers, COUNT_OF(openers)) &&
           !mentions_any(file, parallel, COUNT_OF(parallel));
}

static int check_binary(const struct binary *file, const char *path)
{
    struct survey survey = {0};
    unsigned version[3];
    bool holds_hdf5 = survey_holds_hdf5(file, version);

    if (holds_hdf5)
        printf(LABEL "%u.%u.%u, inside the program\n", "HDF5:", version[0], version[1], version[2]);
    if (!binary_is_dynamic(file))
        return conclude(&static_program);
    if (!survey_program(&survey, path))
        return conclude(&unreadable);
    print_survey(&survey);
    if (holds_hdf5)
        return conclude(&static_hdf5);
    const struct verdict *verdict = judge(&survey);
    if ((verdict == &supported || verdict == &other_mpi || verdict == &unknown_mpi) &&
        opens_only_serially(file))
        verdict = &serial_program;
    return conclude(changes_identity(path) ? &privileged : verdict);
}

static int check_file(const char *path)
{
    struct binary file;
    int status;

    if (is_python(path))
        return check_python(path);
    if (!binary_open(&file, path))
        return conclude(&unreadable);
    if (file.byte_count > 2 && memcmp(file.bytes, "#!", 2) == 0)
        status = check_script(&file);
    else
        status = binary_is_native(&file) ? check_binary(&file, path) : conclude(&unreadable);
    binary_close(&file);
    return status;
}

int check_program(const char *name)
{
    struct failure failure = {0};
    char path[PATH_MAX], library[PATH_MAX];
    const char *extension = strrchr(name, '.');

    /* A script that is started as "python3 app.py" need be neither executable nor on PATH. */
    int error = program_find(name, path);
    bool python_source = error && extension && strcmp(extension, ".py") == 0 && access(name, R_OK) == 0;
    if (error && !python_source)
        return program_complain(name, error);
    if (!preload_find(library, &failure))
        return complain(STATUS_LAUNCHER_FAILED, "%s", failure.cause);

    printf(LABEL "%s for %s, %s\n", "library:", PACKAGE_STRING, SUPPORTED_MPI, text_word(library).text);
    printf(LABEL "%s\n", "program:", text_word(python_source ? name : path).text);
    interpreter = python_source ? "python3 " : "";
    typed_name = name;
    return python_source ? check_python("python3") : check_file(path);
}
