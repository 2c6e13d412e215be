/*
 * The wrappers of MPI-IO. A handle is a pointer in one MPI and an int in another, so they
 * take each as a whole register, and pass on the calls of an MPI that this build cannot serve.
 */
#include "aggregation/deferred/transaction.h"
#include "aggregation/store/mpio/mpio_store.h"
#include "aggregation/store/mpio/stand_in.h"
#include "interpose/registry/mpi_files.h"

#include <string.h>

#define OPEN_PARAMETERS uintptr_t comm, const char *name, int mode, uintptr_t info, void *handle
#define TRANSFER_PARAMETERS \
    uintptr_t handle, MPI_Offset offset, void *buffer, int count, uintptr_t type, void *status

/* Each is wrapped under its PMPI_ name too, so that a profiler may stand before us as well as after us. */
#define MPI_WRAPPERS(X, prefix)                                                                     \
    X(prefix##File_open, open_file, (OPEN_PARAMETERS), (next, comm, name, mode, info, handle))      \
    X(prefix##File_close, close_file, (void *handle), (next, handle))                               \
    X(prefix##File_set_size, set_size, (uintptr_t handle, MPI_Offset bytes), (next, handle, bytes)) \
    X(prefix##File_sync, sync_file, (uintptr_t handle), (next, handle))                             \
    X(prefix##File_read_at, transfer, (TRANSFER_PARAMETERS),                                        \
      (next, handle, offset, buffer, count, type, status))                                          \
    X(prefix##File_write_at, write_at, (TRANSFER_PARAMETERS),                                       \
      (next, handle, offset, buffer, count, type, status))

/* False if the process has no MPI. */
static bool find_next(void *next, void *function)
{
    memcpy(function, &next, sizeof next);
    return next;
}

/* HDF5 may have been entered by a function that has no wrapper, and so another library be in use. */
static struct open_file *enter(struct open_file *file)
{
    return file && library_is_served(file->library) ? file : NULL;
}

static int open_file(void *next, OPEN_PARAMETERS)
{
    int (*function)(OPEN_PARAMETERS);

    mpi_files_opened++;
    return find_next(next, &function) ? function(comm, name, mode, info, handle) : MPI_ERR_OTHER;
}

static int close_file(void *next, void *handle)
{
    int (*function)(void *handle);
    struct open_file *file = enter(open_files_with_handle(handle));

    if (file)
        mpi_files_stop(file);
    return find_next(next, &function) ? function(handle) : MPI_ERR_OTHER;
}

static struct open_file *file_of(uintptr_t handle)
{
    return enter(
        open_files_with_handle(&(MPI_File){(MPI_File)handle})); /* NOLINT(performance-no-int-to-ptr) */
}

static struct open_file *journalled_file(uintptr_t handle)
{
    struct open_file *file = file_of(handle);
    return file && file->file.journal && *file->file.journal->folder.path ? file : NULL;
}

/* A file that has journals stays longer than HDF5's end until they are gone; see journal_state.h. */
static int set_size(void *next, uintptr_t handle, MPI_Offset bytes)
{
    int (*function)(uintptr_t handle, MPI_Offset bytes);
    struct open_file *file = file_of(handle);

    if (journalled_file(handle))
        return MPI_SUCCESS;
    if (file && !file->refusal)
        reservation_note_truncation(&mpio_store_of(&file->file)->reservation);
    return find_next(next, &function) ? function(handle, bytes) : MPI_ERR_OTHER;
}

/* A checkpoint has to outlive the job, and not the machine, so it does not wait for the disk. */
static int sync_file(void *next, uintptr_t handle)
{
    int (*function)(uintptr_t handle);
    const struct open_file *file = journalled_file(handle);

    if (file && file->file.journal->flushing && !file->file.journal->uncached &&
        !mpio_store_of(&file->file)->needs_sync)
        return MPI_SUCCESS;
    return find_next(next, &function) ? function(handle) : MPI_ERR_OTHER;
}

static int transfer(void *next, TRANSFER_PARAMETERS)
{
    int (*function)(TRANSFER_PARAMETERS);

    if (stand_in_is(buffer)) /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was a handle. */
        return stand_in_intercept(offset, count, (MPI_Datatype)type, status);
    return find_next(next, &function) ? function(handle, offset, buffer, count, type, status) : MPI_ERR_OTHER;
}

static int write_at(void *next, TRANSFER_PARAMETERS)
{
    struct open_file *file = stand_in_is(buffer) ? NULL : journalled_file(handle);

    if (file && type == (uintptr_t)mpi.byte && transaction_watches(file->file.journal, (uint64_t)offset)) {
        registry_lock(registry_of(file->library));
        transaction_before_write(&file->file, (uint64_t)offset, buffer, (uint64_t)count);
        registry_unlock(registry_of(file->library));
    }
    return transfer(next, handle, offset, buffer, count, type, status);
}

#define X(symbol, handler, parameters, arguments)               \
    int wrap_##symbol parameters EXPORTED_AS(#symbol);          \
    int wrap_##symbol parameters                                \
    {                                                           \
        static void *_Atomic looked_up;                         \
        void *next = CALLERS_MPI_FUNCTION(#symbol, &looked_up); \
        return handler arguments;                               \
    }
MPI_WRAPPERS(X, MPI_)
MPI_WRAPPERS(X, PMPI_)
#undef X
