/* What a killed or failed job has left beside a file: applied where that is possible, and else warned of. */
#ifndef INTERPOSE_FLUSH_RECOVERY_H
#define INTERPOSE_FLUSH_RECOVERY_H

#include "interpose/binding/library.h"

/*
 * Before H5Fopen, and collective if that is. False, with an error on the stack, if the opening has to fail
 * because it would end journals that may be sound.
 */
bool recovery_before_opening(struct library *library, const char *name, unsigned flags, hid_t access_list);

/* For h5sluice-recover. Calls `start` before it needs MPI and HDF5. True if nothing is left to apply. */
bool recovery_on_request(const char *name, bool (*start)(void)) EXPORTED_AS("h5sluice_recover");

#endif
