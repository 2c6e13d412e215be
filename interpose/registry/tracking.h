/* The start and the end of our part in an MPI-IO file. Both are collective over the file's communicator. */
#ifndef INTERPOSE_REGISTRY_TRACKING_H
#define INTERPOSE_REGISTRY_TRACKING_H

#include "interpose/binding/library.h"
#include "interpose/registry/open_files.h"

/* How often this thread has been through our MPI_File_open. */
extern _Thread_local unsigned tracking_mpi_opens;

/* Every file of the process shares it, under the engine's lock. */
extern struct engine tracking_engine;

/*
 * After HDF5 has opened a file with MPI_File_open() and `access_list`, for which the program gave
 * `asked_list`. A file that cannot be tracked is left to HDF5.
 */
void tracking_start(struct library *library, hid_t id, const char *name, hid_t access_list, hid_t asked_list,
                    bool is_new);

/* Within a call, for a file that we have opened to recover it. Unless it gives NULL, the file owns the
 * journals. */
struct open_file *tracking_adopt(hid_t id, const char *name, hid_t access_list, struct journal *inherited);

/* Just before MPI_File_close(), from deep inside HDF5, so it touches no metadata. Frees a file of any kind.
 */
void tracking_stop(struct open_file *file);

/* Local, before a routed write. A profiler ahead of us takes the stand-in for data; this says so, once. */
void tracking_warn_of_profiler(const struct open_file *file);

#endif
