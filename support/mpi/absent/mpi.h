/* What the library names of MPI, for a build that has none. real_mpi_load() then fails, so none of it runs.
 */
#ifndef SUPPORT_MPI_ABSENT_MPI_H
#define SUPPORT_MPI_ABSENT_MPI_H

#include <stddef.h>
#include <stdint.h>

#define WITHOUT_MPI 1

typedef void *MPI_Comm, *MPI_Datatype, *MPI_File, *MPI_Info, *MPI_Op, *MPI_Request;
typedef intptr_t MPI_Aint;
typedef long long MPI_Count, MPI_Offset;
typedef struct {
    int MPI_SOURCE;
} MPI_Status;

enum { MPI_SUCCESS, MPI_ERR_OTHER, MPI_CONGRUENT, MPI_UNEQUAL, MPI_COMM_TYPE_SHARED };
enum { MPI_ANY_SOURCE = -1, MPI_KEYVAL_INVALID = -2, MPI_UNDEFINED = -3, MPI_MAX_ERROR_STRING = 256 };

#define MPI_IN_PLACE NULL
#define MPI_STATUS_IGNORE NULL

/* Any arguments will do. */
typedef int mpi_absent_function();

#endif
