/* The start and the end of our part in an MPI-IO file. Both are collective over the file's communicator. */
#ifndef INTERPOSE_REGISTRY_MPI_FILES_H
#define INTERPOSE_REGISTRY_MPI_FILES_H

#include "interpose/registry/call.h"

/* How often this thread has been through our MPI_File_open. */
extern _Thread_local unsigned mpi_files_opened;

/* False, with one warning, if this library's MPI-IO files are not supported. */
bool mpi_files_are_supported(struct library *library);

/*
 * During a call's work, after HDF5 has opened a file with MPI_File_open(). NULL if it is left to HDF5.
 * Journals that are `abandoned` become the file's if it then has any.
 */
struct open_file *mpi_files_start(hid_t id, const char *name, hid_t access_list, bool is_new,
                                  struct journal *abandoned);

/* Just before MPI_File_close(), from deep inside HDF5, so it touches no metadata. */
void mpi_files_stop(struct open_file *file);

/* Local, before a routed write. A profiler ahead of us takes the stand-in for data; this says so, once. */
void mpi_files_warn_of_profiler(const struct open_file *file);

#endif
