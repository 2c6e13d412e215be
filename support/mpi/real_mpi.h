/*
 * The program's own MPI, found at run time. We link no MPI, so every call and every predefined
 * handle goes through `mpi`: under Open MPI even MPI_BYTE is the address of a symbol.
 */
#ifndef SUPPORT_MPI_REAL_MPI_H
#define SUPPORT_MPI_REAL_MPI_H

#include "support/failure.h"

#include <mpi.h>
#include <stdbool.h>

/* clang-format off */
/* Called by their PMPI_ names: a profiler should not take our messages for the program's. */
#define REAL_MPI_FUNCTIONS(X) \
    X(Allreduce) X(Barrier) X(Bcast) X(Comm_compare) X(Comm_create_keyval) X(Comm_delete_attr) \
    X(Comm_dup) X(Comm_free) X(Comm_rank) X(Comm_set_attr) X(Comm_size) X(Comm_split) X(Comm_split_type) X(Error_string) \
    X(File_get_info) X(Finalized) X(Get_elements_x) X(Iallreduce) X(Info_free) X(Info_get) X(Initialized) X(Irecv) X(Isend) X(Op_create) \
    X(Op_free) X(Recv) X(Send) X(Status_set_elements_x) X(Test) X(Type_commit) X(Type_contiguous) \
    X(Type_create_hindexed) X(Type_free) X(Type_size_x) X(Wait) X(Waitany)

/* Called as HDF5 would call them, so that an I/O profiler sees what reaches the file. */
#define REAL_MPI_FILE_FUNCTIONS(X) X(File_read_at) X(File_set_size) X(File_set_view) X(File_sync) X(File_write_at) X(File_write_at_all)
/* clang-format on */

struct real_mpi {
#ifdef WITHOUT_MPI
#define X(name) mpi_absent_function *name;
#else
#define X(name) __typeof__(MPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#endif
    REAL_MPI_FUNCTIONS(X)
    REAL_MPI_FILE_FUNCTIONS(X)
#undef X
    MPI_Comm comm_world;
    MPI_Comm comm_self;
    MPI_Datatype byte;
    MPI_Datatype int64;
    MPI_Op max;
    MPI_Op sum;
    MPI_Info info_null;
    MPI_Request request_null;
};

extern struct real_mpi mpi;

/* Fills `mpi` from `scope`, a handle for dlsym(). It fails if that MPI's ABI is not this build's. */
bool real_mpi_load(void *scope, struct failure *failure);

/* True for MPI_SUCCESS. Otherwise records MPI's words for `code`, after `action`. */
bool real_mpi_check(int code, const char *action, struct failure *failure);

#endif
