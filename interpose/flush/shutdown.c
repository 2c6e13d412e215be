#include "interpose/flush/shutdown.h"

#include "interpose/flush/flush_points.h"

#include <stdlib.h>
#include <unistd.h>

static int keyval = MPI_KEYVAL_INVALID;
static bool renewing;
static pid_t watched_process;

static hid_t any_identifier_in(const struct open_file *file, struct failure *failure)
{
    hid_t found = H5I_INVALID_HID;
    size_t count;

    if (h5.Iis_valid(file->id) > 0)
        return file->id;
    hid_t *ids = open_files_list_open(H5F_OBJ_ALL, H5F_OBJ_ALL, &count, failure);
    for (size_t i = 0; i < count && found < 0; i++)
        if (open_files_holding(ids[i]) == file)
            found = ids[i];
    free(ids);
    return found;
}

static void commit_file(struct call *call, struct open_file *file)
{
    struct failure failure = {0};
    hid_t file_id = h5.Iget_file_id(any_identifier_in(file, &failure));

    real_hdf5_check(file_id, "finding the file at shutdown", &failure);
    if (team_agree(&file->file.team, &failure))
        flush_points_commit_last(call, file, file_id);
    else
        call_fail(call, &file->file, NULL, &failure);
    real_hdf5_release(file_id);
}

bool shutdown_commit(void)
{
    struct call call;

    if (open_files_journalled == 0 || !call_concerns_us(library_served()))
        return true;
    call_begin(&call, "H5close");
    call_lock(&call);
    for (struct open_file *file = open_files_after(NULL); file; file = open_files_after(file))
        if (open_files_can_defer(file))
            commit_file(&call, file);
    call_end(&call);
    return !call.failure.failed;
}

/* MPI_COMM_NULL_COPY_FN is a symbol of Open MPI's. */
static int copy_nothing(MPI_Comm comm, int key, void *state, void *value, void *copy, int *copied)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *copied = false;
    return MPI_SUCCESS;
}

static int at_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    if (!renewing)
        shutdown_commit();
    return MPI_SUCCESS;
}

/* A rank that exits with an error probably does so alone, and so does a forked child. */
static void at_exit(int status, void *unused)
{
    int finalized = true;

    (void)unused;
    if (status == 0 && getpid() == watched_process && mpi.Finalized(&finalized) == MPI_SUCCESS && !finalized)
        shutdown_commit();
}

/* Both kinds of hook run newest first, and HDF5 sets another attribute each time that it restarts. */
void shutdown_watch(void)
{
    if (keyval == MPI_KEYVAL_INVALID) {
        mpi.Comm_create_keyval(copy_nothing, at_finalize, &keyval, NULL);
        watched_process = getpid();
        on_exit(at_exit, NULL);
    } else {
        renewing = true;
        mpi.Comm_delete_attr(mpi.comm_self, keyval);
        renewing = false;
    }
    mpi.Comm_set_attr(mpi.comm_self, keyval, NULL);
}
