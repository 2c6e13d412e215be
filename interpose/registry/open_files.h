/* One record for each open file, and the list of those that are opened with MPI-IO, which has its own lock.
 */
#ifndef INTERPOSE_REGISTRY_OPEN_FILES_H
#define INTERPOSE_REGISTRY_OPEN_FILES_H

#include "aggregation/store/store.h"
#include "interpose/registry/registry.h"
#include "interpose/report/report.h"

#include <sys/queue.h>

struct open_file {
    struct file file; /* first, so that the engine's pointer leads back here */
    struct library *library;
    const char *refusal; /* NULL if it is tracked; else the route log's word, and `file` is unset */
    size_t references;
    LIST_HEAD(, handle) handles;
    struct map datasets;          /* by address */
    bool has_nameless_groups;     /* on this rank: opened by address or reference */
    struct report *report;        /* NULL if none is wanted */
    struct report_entry unlisted; /* takes the counts that no report will show */

    /* In a serial file. */
    bool is_serial;
    uint64_t number;
    pid_t process;        /* that met it */
    bool is_programs_own; /* it has called H5Fopen or H5Fcreate for it, and not just followed a link */
    bool has_lost_chunks; /* a cache could not be stored, and the program may not have been told */
    LIST_HEAD(, open_dataset) unflushed; /* those of which HDF5's cache may have changed chunks */

    /* In an MPI-IO file. */
    MPI_File *mpi_handle; /* from H5Fget_vfd_handle() */
    hid_t id;             /* as first opened, and perhaps long closed */
    uint64_t rank_set;    /* the same for the open files of this process that have the same ranks */
    bool collective_metadata_reads;
    bool opens_together;     /* the program asked for those, whether or not the file has them */
    bool may_hold_filtered;  /* the same on every rank */
    bool closes_its_objects; /* H5F_CLOSE_STRONG */
    bool mounted;            /* in another file, or the other way round */
    uint64_t *unlinked;      /* see unlinked_objects.h */
    size_t unlinked_count;
    size_t unlinked_capacity;
    struct open_file *next;
};

/* Collective, once its settings and its store are there. */
void open_files_start(struct open_file *file, bool may_route_reads);

/* Collective, and calls no HDF5. Makes the report and frees all but the record. Its datasets are gone. */
void open_files_stop(struct open_file *file);

/* The last release frees the record. That is also where a serial file stops. */
struct open_file *open_files_hold(struct open_file *file);
void open_files_release(struct open_file *file);

void open_files_add(struct open_file *file);
void open_files_remove(struct open_file *file);

/* The tracked MPI-IO files, in order of opening: the one after `file`, or with NULL the first. */
struct open_file *open_files_after(const struct open_file *file);

/* The file, tracked or not, that MPI knows by `*handle`; or NULL. With none open, `handle` is not read. */
struct open_file *open_files_with_handle(const MPI_File *handle);

/* The MPI-IO file, tracked or not, that an identifier of any type is in; or NULL. Calls HDF5, but is local.
 */
struct open_file *open_files_holding(hid_t id);

/* Where the counts for the dataset at `path` go. Never NULL. */
struct report_entry *open_files_entry(struct open_file *file, const char *path);

/* True if writes to its datasets can be deferred. */
static inline bool open_files_can_defer(const struct open_file *file)
{
    return file->file.journal && !file->mounted;
}

/* The identifiers of the given H5F_OBJ_ types that are open in a file, for free(); or NULL. */
hid_t *open_files_list_open(hid_t file_id, unsigned types, size_t *count, struct failure *failure);

#endif
