/* The files that are open in the served libraries. The list has a lock of its own. */
#ifndef INTERPOSE_REGISTRY_OPEN_FILES_H
#define INTERPOSE_REGISTRY_OPEN_FILES_H

#include "aggregation/store/store.h"
#include "interpose/binding/library.h"
#include "interpose/report/report.h"

struct open_file {
    struct file file;    /* first, so that the engine's pointer leads back here */
    MPI_File *handle;    /* from H5Fget_vfd_handle() */
    const char *refusal; /* NULL if it is tracked; else the route log's word, and only the handle is set */
    struct library *library;
    pid_t process;      /* that opened a serial file */
    struct map handles; /* by address, one of those of each dataset, if chunks are held */
    uint64_t circle;    /* the same for the open files of this process that have the same ranks */
    bool collective_metadata_reads;
    bool opens_together; /* the program has promised to open objects on all ranks */
    _Atomic hid_t id; /* as first opened, and perhaps long closed; of a serial file, any that is open in it */
    bool has_nameless_groups;     /* on this rank: opened by address or reference */
    bool may_hold_filtered;       /* the same on every rank; see open_files_note_filtered() */
    bool closes_its_objects;      /* H5F_CLOSE_STRONG */
    bool mounted;                 /* in another file, or the other way round */
    struct report *report;        /* NULL if none is wanted */
    struct report_entry unlisted; /* takes the counts that no report will show */
    uint64_t *unlinked;           /* see unlinked_objects.h */
    size_t unlinked_count;
    size_t unlinked_capacity;
    struct open_file *next;
};

void open_files_add(struct open_file *file);
void open_files_remove(struct open_file *file);

bool open_files_include(const struct open_file *file);

/* Every rank of the file calls this when it gains a filtered dataset, or may have. */
void open_files_note_filtered(struct open_file *file);

/* How many are tracked; and of those, how many have each of a few things that cost other calls time. */
extern _Atomic size_t open_files_tracked;
extern _Atomic size_t open_files_filtered, open_files_journalled, open_files_reporting;
extern _Atomic size_t open_files_serial, open_files_compressing, open_files_reading, open_files_ruled;

/* The tracked MPI-IO files, in order of opening: the one after `file`, or with NULL the first. */
struct open_file *open_files_after(const struct open_file *file);

/* The same for the serial files of the library in use; and the one of those whose `id` this is, or NULL. */
struct open_file *open_files_serial_after(const struct open_file *file);
struct open_file *open_files_serial_known_by(hid_t id);

/* The file, tracked or not, that MPI knows by `*handle`; or NULL. With none open, `handle` is not read. */
struct open_file *open_files_with_handle(const MPI_File *handle);

/* The file, tracked or not, that an identifier of any type is in; or NULL. Calls HDF5, but is local. */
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
