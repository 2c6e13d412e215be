#include "interpose/policy/access_list.h"

#include "aggregation/deferred/deferred.h"
#include "interpose/binding/environment.h"
#include "interpose/binding/rules_source.h"
#include "interpose/registry/call.h"

#include <errno.h>

#define COLLECTIVE_READS "collective_metadata_read"
#define COLLECTIVE_WRITES "collective_metadata_write"

/* Collective. */
static bool asks_for_journals(MPI_Comm comm, const char *file_name)
{
    struct team team = {.comm = comm};
    struct settings settings;

    mpi.Comm_rank(comm, &team.rank);
    mpi.Comm_size(comm, &team.size);
    environment_read(&settings, false);
    environment_share(&settings, &team, NULL);
    ruling_free_all(rules_source_share(&settings, &team, file_name));
    return !settings.disable && deferred_is_wanted(&settings, &team);
}

/* Collective over the list's communicator, if it is for MPI-IO with collective metadata I/O. */
static bool needs_amending(struct library *library, const struct real_hdf5 *table, const char *file_name,
                           hid_t access)
{
    bool reads = false;
    bool writes = false;
    MPI_Comm comm;

    table->Pget_all_coll_metadata_ops(access, &reads);
    table->Pget(access, COLLECTIVE_WRITES, &writes);
    if (!(reads || writes) || table->Pget_fapl_mpio(access, NULL, NULL) < 0)
        return false;
    registry_lock(registry_of(library));
    const bool served = library_serve(library, &(struct failure){0});
    registry_unlock(registry_of(library));
    if (!served || h5.Pget_fapl_mpio(access, &comm, NULL) < 0)
        return false;

    const bool asked = asks_for_journals(comm, file_name);
    mpi.Comm_free(&comm);
    return asked;
}

hid_t access_list_amend(struct library *library, const char *file_name, hid_t access)
{
    const int saved_errno = errno;
    hid_t list = access;
    struct hush hush;

    if (access == H5P_DEFAULT || !file_name || library_work_depth > 0 || library->refused)
        return access;
    const struct real_hdf5 *table = library_table(library);
    if (!table || !table->Pget_all_coll_metadata_ops)
        return access;

    error_stack_hush(&hush, table);
    if (needs_amending(library, table, file_name, access)) {
        list = h5.Pcopy(access);
        h5.Pset(list, COLLECTIVE_READS, &(int){false});
        h5.Pset(list, COLLECTIVE_WRITES, &(bool){false});
    }
    error_stack_restore(&hush);
    errno = saved_errno;
    return list;
}
