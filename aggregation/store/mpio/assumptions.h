/* What the chunk store relies on in HDF5 beyond its documented behaviour, tried on a scratch file. */
#ifndef AGGREGATION_STORE_MPIO_ASSUMPTIONS_H
#define AGGREGATION_STORE_MPIO_ASSUMPTIONS_H

#include "support/failure.h"

/* Local, and tries only once in a process. The scratch file goes in $TMPDIR, or else beside `file_name`, and
 * is removed. */
void assumptions_check(const char *file_name, struct failure *failure);

#endif
