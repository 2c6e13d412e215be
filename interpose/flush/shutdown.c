#include "interpose/flush/shutdown.h"

#include "interpose/flush/settle.h"
#include "interpose/registry/handles.h"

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
        settle(call, file, file_id, SETTLE_FOR_CLOSE);
    else
        call_fail(call, &file->file, NULL, &failure);
    real_hdf5_release(file_id);
}

bool shutdown_commit(void)
{
    struct call call;

    if (!library_served() || !call_begin(&call, library_served(), "H5close", ACTIVITIES))
        return true;
    for (struct open_file *file = open_files_after(NULL); file; file = open_files_after(file))
        if (open_files_can_defer(file)) {
            call_work(&call);
            commit_file(&call, file);
        }
    const bool committed = !call.failure.failed;
    call.failure.failed = false; /* it has been printed, and there is no stack to leave it on */
    call_end(&call);
    return committed;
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
static void at_exit(int status, void *library)
{
    struct registry *registry = registry_of(library);
    int finalized = true;

    if (library == library_served() && status == 0 && getpid() == watched_process &&
        mpi.Finalized(&finalized) == MPI_SUCCESS && !finalized)
        shutdown_commit();
    if (registry_try_lock(registry)) {
        handles_drop_serial(registry);
        registry_unlock(registry);
    }
}

/* Those whose threads the present fork has stopped, and then NULL. */
static _Thread_local struct engine *stopped[LIBRARY_MAX + 1];

static void before_fork(void)
{
    struct engine **engine = stopped;

    for (const struct library *library = NULL; (library = library_after(library)); engine++) {
        *engine = &registry_of(library)->engine;
        pool_before_fork(&(*engine)->pool);
        pool_before_fork(&(*engine)->crew_pool);
    }
}

static void after_fork(bool in_child)
{
    for (struct engine **engine = stopped; *engine; *engine++ = NULL) {
        pool_after_fork(&(*engine)->crew_pool, in_child);
        pool_after_fork(&(*engine)->pool, in_child);
    }
}

static void in_parent(void)
{
    after_fork(false);
}

static void in_child(void)
{
    after_fork(true);
    registry_unlock_all();
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, in_parent, in_child);
}

/* HDF5 sets another attribute each time that it restarts. */
static void watch_finalize(void)
{
    if (keyval == MPI_KEYVAL_INVALID) {
        mpi.Comm_create_keyval(copy_nothing, at_finalize, &keyval, NULL);
        watched_process = getpid();
    } else {
        renewing = true;
        mpi.Comm_delete_attr(mpi.comm_self, keyval);
        renewing = false;
    }
    mpi.Comm_set_attr(mpi.comm_self, keyval, NULL);
}

/* Attributes and exit hooks run newest first, so ours come before HDF5's. */
void shutdown_watch(struct call *call)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, watch_forks);
    if (!call->registry->has_exit_hook)
        on_exit(at_exit, call->library);
    call->registry->has_exit_hook = true;
    if (call->library == library_served() && call->registry->journalled_files > 0)
        watch_finalize();
}
