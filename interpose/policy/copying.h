/* H5Ocopy, whose source may have pending writes, and whose copy is a dataset that we have not seen created.
 */
#ifndef INTERPOSE_POLICY_COPYING_H
#define INTERPOSE_POLICY_COPYING_H

#include "interpose/registry/call.h"

/* False if the call has failed. */
bool copying_begin(struct call *call, hid_t from, const char *name, hid_t to, hid_t options);

/* After HDF5 has made the copy. */
void copying_finish(struct call *call, hid_t to, const char *new_name);

#endif
