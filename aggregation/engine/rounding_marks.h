/*
 * The attributes that rounding goes by: netCDF's mark of a rounded variable, and the values that stand for
 * missing data. The functions read or change metadata, so they belong in calls of the program that do too.
 */
#ifndef AGGREGATION_ENGINE_ROUNDING_MARKS_H
#define AGGREGATION_ENGINE_ROUNDING_MARKS_H

#include "aggregation/engine/ruling.h"
#include "support/hdf5/real_hdf5.h"

#define ROUNDING_MARK "_QuantizeBitRoundNumberOfSignificantBits"

bool rounding_marks_include(const char *attribute_name);

/* For a new dataset. Marks it if its rule can round it. */
void rounding_marks_put(struct ruling *ruling, hid_t dataset);

/*
 * Sets the ruling's rounding: none, unless the dataset's mark has the rule's number of bits. Exact values
 * that it has stay, and new ones follow them.
 */
void rounding_marks_read(struct ruling *ruling, hid_t dataset);

#endif
