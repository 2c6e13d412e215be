#include "interpose/policy/access_list.h"

#include "interpose/binding/environment.h"
#include "interpose/registry/call.h"

#include <errno.h>

#define COLLECTIVE_READS "collective_metadata_read"
#define COLLECTIVE_WRITES "collective_metadata_write"

static bool asks_for_journals(void)
{
    struct settings settings;

    environment_read(&settings, false);
    return !settings.disable && (settings.defer || settings.compress.codec != COMPRESS_NONE);
}

/* Collective over the list's communicator, if it is for MPI-IO with collective metadata I/O. */
static bool needs_amending(struct library *library, const struct real_hdf5 *table, hid_t access)
{
    bool reads = false;
    bool writes = false;
    MPI_Comm comm;

    table->Pget_all_coll_metadata_ops(access, &reads);
    table->Pget(access, COLLECTIVE_WRITES, &writes);
    if (!(reads || writes) || table->Pget_fapl_mpio(access, NULL, NULL) < 0)
        return false;
    call_lock_engine();
    const bool served = library_serve(library, &(struct failure){0});
    bool asked = asks_for_journals();
    call_unlock_engine();
    if (!served || h5.Pget_fapl_mpio(access, &comm, NULL) < 0)
        return false;

    const bool shared = mpi.Bcast(&asked, sizeof asked, mpi.byte, 0, comm) == MPI_SUCCESS;
    mpi.Comm_free(&comm);
    return shared && asked;
}

hid_t access_list_amend(struct library *library, hid_t access)
{
    const int saved_errno = errno;
    hid_t list = access;
    struct hush hush;

    if (access == H5P_DEFAULT || call_is_nested() || library->refused)
        return access;
    const struct real_hdf5 *table = library_table(library);
    if (!table || !table->Pget_all_coll_metadata_ops)
        return access;

    error_stack_hush(&hush, table);
    if (needs_amending(library, table, access)) {
        list = h5.Pcopy(access);
        h5.Pset(list, COLLECTIVE_READS, &(int){false});
        h5.Pset(list, COLLECTIVE_WRITES, &(bool){false});
    }
    error_stack_restore(&hush);
    errno = saved_errno;
    return list;
}
