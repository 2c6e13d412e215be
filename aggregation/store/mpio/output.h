/* Step 6 of a write: owners write their stored chunks where they were placed. */
#ifndef AGGREGATION_STORE_MPIO_OUTPUT_H
#define AGGREGATION_STORE_MPIO_OUTPUT_H

#include "aggregation/store/mpio/placing.h"

void output_write(struct placing *placing, size_t round, const unsigned char *stored,
                  struct failure *failure);

#endif
