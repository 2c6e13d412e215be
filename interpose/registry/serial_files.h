/*
 * Files that are not opened with MPI-IO, under H5SLUICE_SERIAL. HDF5 tells nobody when it opens one for an
 * external link, or when it really closes one. So a record lasts from when we meet the file until it has no
 * handle left, and holds nothing that the file needs.
 */
#ifndef INTERPOSE_REGISTRY_SERIAL_FILES_H
#define INTERPOSE_REGISTRY_SERIAL_FILES_H

#include "interpose/registry/open_files.h"

/* After the program has opened such a file. False if they are left to HDF5; the switch may then be named. */
bool serial_files_are_wanted(struct library *library, hid_t id);

/*
 * During a call's work: the serial file that an object is in, tracked or not, and the object's address; or
 * NULL. A new record has no references yet.
 */
struct open_file *serial_files_holding(struct library *library, hid_t id, uint64_t *address);

#endif
