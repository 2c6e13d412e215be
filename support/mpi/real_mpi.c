#include "support/mpi/real_mpi.h"

#include <dlfcn.h>
#include <string.h>

struct real_mpi mpi;

/*
 * The global scope comes first: it is where the program's own references were bound, and it holds the
 * executable's copy of a variable. Under Python, MPI is only in the scope of the module that loaded it.
 */
#ifdef WITHOUT_MPI
bool real_mpi_load(void *scope, struct failure *failure)
{
    (void)scope;
    return FAILURE_AS(failure, FAILURE_UNSUPPORTED,
                      "this build is for serial files only; configure one with MPI");
}
#else
static void *find(void *scope, const char *name, struct failure *failure)
{
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        symbol = dlsym(scope, name);
    if (!symbol)
        failure_record_as(failure, FAILURE_UNSUPPORTED, "the program's MPI has no %s", name);
    return symbol;
}

static void find_function(void *scope, const char *name, void *function, struct failure *failure)
{
    void *symbol = find(scope, name, failure);
    memcpy(function, &symbol, sizeof symbol);
}

#ifdef OPEN_MPI
#define PREDEFINED(handle, symbol) find(scope, symbol, failure)
enum { BUILT_FOR = 0 };
#else
#define PREDEFINED(handle, symbol) (handle)
enum { BUILT_FOR = 1 };
#endif

static bool check_abi(void *scope, struct failure *failure)
{
    /* Every library with MPICH's ABI exports MPIR_Dup_fn, because MPI_DUP_FN stands for it. */
    static const struct {
        const char *name, *option, *landmark;
    } abis[] = {{"Open MPI", "openmpi", "ompi_mpi_comm_world"}, {"MPICH", "mpich", "MPIR_Dup_fn"}};

    if (dlsym(scope, abis[BUILT_FOR].landmark))
        return true;
    if (dlsym(scope, abis[!BUILT_FOR].landmark))
        return FAILURE(failure,
                       "this build is for %s, but the program uses %s; configure a build with --with-mpi=%s",
                       abis[BUILT_FOR].name, abis[!BUILT_FOR].name, abis[!BUILT_FOR].option);
    return FAILURE(
        failure,
        "the program's MPI has the ABI of neither Open MPI nor MPICH, the two that h5sluice supports");
}

bool real_mpi_load(void *scope, struct failure *failure)
{
    if (!check_abi(scope, failure))
        return false;

#define X(name) find_function(scope, "PMPI_" #name, &mpi.name, failure);
    REAL_MPI_FUNCTIONS(X)
#undef X
#define X(name) find_function(scope, "MPI_" #name, &mpi.name, failure);
    REAL_MPI_FILE_FUNCTIONS(X)
#undef X

    mpi.comm_world = PREDEFINED(MPI_COMM_WORLD, "ompi_mpi_comm_world");
    mpi.comm_self = PREDEFINED(MPI_COMM_SELF, "ompi_mpi_comm_self");
    mpi.byte = PREDEFINED(MPI_BYTE, "ompi_mpi_byte");
    mpi.int64 = PREDEFINED(MPI_INT64_T, "ompi_mpi_int64_t");
    mpi.max = PREDEFINED(MPI_MAX, "ompi_mpi_op_max");
    mpi.sum = PREDEFINED(MPI_SUM, "ompi_mpi_op_sum");
    mpi.info_null = PREDEFINED(MPI_INFO_NULL, "ompi_mpi_info_null");
    mpi.request_null = PREDEFINED(MPI_REQUEST_NULL, "ompi_request_null");
    return !failure->failed;
}
#endif

bool real_mpi_check(int code, const char *action, struct failure *failure)
{
    char words[MPI_MAX_ERROR_STRING] = "";
    int length;

    if (code == MPI_SUCCESS)
        return true;
    mpi.Error_string(code, words, &length);
    return FAILURE(failure, "%s: %s", action, words);
}
