/*
 * The start and the end of our part in a file of HDF5's default driver, under H5SLUICE_SERIAL.
 *
 * HDF5 tells nobody when it opens such a file for an external link, or when it really closes one. So a file
 * is tracked from when we meet it until the program has no identifier left in it.
 */
#ifndef INTERPOSE_REGISTRY_SERIAL_FILES_H
#define INTERPOSE_REGISTRY_SERIAL_FILES_H

#include "interpose/registry/call.h"

/* After the program has opened a file that is not for MPI-IO. If the switch is off, it may be named. */
void serial_files_opened(struct library *library, hid_t id);

/* Within a call: open_files_holding(), but it starts to track a serial file that it meets. */
struct open_file *serial_files_holding(hid_t id);

/* Within a call, for the route log: why the file that `id` is in is not tracked. */
const char *serial_files_refusal(hid_t id);

/* NULL if we may store the chunks of a routed dataset in a serial file; else the word for why not. */
const char *serial_files_write_refusal(const struct dataset *dataset);

/* False if releasing `id` surely closes no serial file. Quick, and raises no HDF5 error. */
bool serial_files_may_close(hid_t id);

/* Within a call, before `id` loses its last reference, and again after that. */
void serial_files_before_release(struct call *call, hid_t id);
void serial_files_after_release(struct call *call);

/* With the lock taken, for a file of the library in use that holds no chunks. Frees it. */
void serial_files_stop(struct open_file *file);

#endif
