/* Step 6 of a write: owners write their stored chunks where the commit put them. */
#ifndef AGGREGATION_STORE_MPIO_OUTPUT_H
#define AGGREGATION_STORE_MPIO_OUTPUT_H

#include "aggregation/store/mpio/commit.h"

void output_write(struct commit *commit, size_t round, const unsigned char *stored, struct failure *failure);

#endif
